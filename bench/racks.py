"""Saved clusters with racks of ten nodes, six of which have 8 GPUs, and about ten pods a node."""

import random
from collections.abc import Iterator, Mapping

from nodecensus.discovery.kube.affinity import HOSTNAME, ZONE
from nodecensus.sandbox.admin import Object
from nodecensus.sandbox.manifests import node, pod

GPU, RACK = "nvidia.com/gpu", "example.com/rack"
_APPS = 400
_EMPTY_LISTS = ("ResourceQuota", "LimitRange", "PodDisruptionBudget", "DaemonSet", "Deployment")


def busy_cluster(nodes: int, with_free_racks: bool = False) -> Iterator[Object]:
    """Every GPU node has 5 to 8 of its GPUs in use.

    With `with_free_racks`, one rack in three has a GPU node that is free, and one in 25 has two.
    """
    yield from ({"kind": f"{kind}List", "items": []} for kind in _EMPTY_LISTS)
    yield {"kind": "PriorityClass", "metadata": {"name": "urgent"}, "value": 1000}
    rng = random.Random(0)
    for number in range(nodes):
        name, (rack, slot) = f"node-{number}", divmod(number, 10)
        labels = {RACK: f"rack-{rack}", HOSTNAME: name, ZONE: f"zone-{rack % 3}"}
        if slot < 6:
            labels["nvidia.com/gpu.product"] = "NVIDIA-H100-80GB-HBM3"
        size = {"cpu": "96", "memory": "768Gi", **({GPU: "8"} if slot < 6 else {})}
        yield node(name, size, labels)
        free_slots = (2 if rack % 25 == 24 else int(rack % 3 == 0)) if with_free_racks else 0
        left = rng.randint(5, 8) if free_slots <= slot < 6 else 0
        for index in range(10):
            gpus = min(rng.choice((1, 2, 2, 4)), left)
            left -= gpus
            yield _running(f"{number}-{index}", name, gpus, rng.randrange(_APPS))


def waiting_job(number: int, limits: Mapping[str, str], labels: Mapping[str, str]) -> list[Object]:
    """Return a Job, and its one pod, which waits."""
    name = f"job-{number}"
    waiting = _owned(pod(f"{name}-0", "", limits, "research"), "Job", name, labels)
    template = {"metadata": {"labels": labels}, "spec": waiting["spec"]}
    job = {"apiVersion": "batch/v1", "kind": "Job", "spec": {"template": template}}
    return [
        job | {"metadata": {"name": name, "namespace": "research"}},
        waiting | {"status": {"phase": "Pending"}},
    ]


def exclusive_groups(groups: int) -> Object:
    """Return a LeaderWorkerSet whose groups each need two whole nodes in a rack of their own."""
    template = {"spec": pod("", "", {GPU: "8"})["spec"]}
    exclusive = {"leaderworkerset.sigs.k8s.io/exclusive-topology": RACK}
    return {
        "apiVersion": "leaderworkerset.x-k8s.io/v1",
        "kind": "LeaderWorkerSet",
        "metadata": {"name": "server", "annotations": exclusive},
        "spec": {
            "replicas": groups,
            "leaderWorkerTemplate": {"size": 2, "workerTemplate": template},
        },
    }


def urgent_pod() -> Object:
    manifest = pod("urgent", "", {GPU: "8"})
    manifest["spec"]["priorityClassName"] = "urgent"
    return manifest


def _running(name: str, on_node: str, gpus: int, app_number: int) -> Object:
    """The pods of one app in twenty spread over the zones."""
    app = f"app-{app_number}-{gpus}"
    limits = {"cpu": "4", "memory": "16Gi", **({GPU: str(gpus)} if gpus else {})}
    manifest = pod(f"{app}-{name}", on_node, limits, f"team-{app_number % 10}")
    if app_number % 20 == 0:
        spread = {"maxSkew": 3, "topologyKey": ZONE, "labelSelector": {"matchLabels": {"app": app}}}
        manifest["spec"]["topologySpreadConstraints"] = [spread]
    return _owned(manifest, "ReplicaSet", app, {"app": app}) | {"status": {"phase": "Running"}}


def _owned(manifest: Object, kind: str, name: str, labels: Mapping[str, str]) -> Object:
    owners = [{"kind": kind, "name": name, "controller": True}]
    manifest["metadata"] |= {"labels": labels, "ownerReferences": owners}
    return manifest
