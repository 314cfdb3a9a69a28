"""The live cluster that `recorded/dump-1-live.json` was written from.

It has an object of each built-in kind that a dump holds, and a workload for most verdicts.
"""

from nodecensus.sandbox.admin import path_of
from nodecensus.sandbox.manifests import node
from nodecensus.sandbox.processes import wait_for
from tests.support import dra
from tests.support import objects as make
from tests.support.builders import GPU, gpu_node, resource_slice
from tests.support.crowds import READY
from tests.support.objects import HOST, ZONE, with_metadata
from tests.support.placing import running


def _pod(name, gpus, on_node="", **spec):
    limits = {GPU: str(gpus)} if gpus else {}
    return running(on_node, name, name=name, limits=limits, **spec)


def _gpu_node(name, zone, **spec):
    return gpu_node(name, 4, "NVIDIA-H100-80GB-HBM3", {HOST: name, ZONE: zone}, **spec)


def _cron_job(pod):
    job = make.workload("Job", pod, 1)
    spec = {"schedule": "0 0 1 1 *", "jobTemplate": {"spec": job["spec"]}}
    return job | {"kind": "CronJob", "spec": spec}


def _storage():
    driver = {"name": "example.com", "nodeID": "b", "allocatable": {"count": 4}}
    return [
        make.storage_class(),
        make.volume("disk", (ZONE, "b")),
        make.volume_claim(volumeName="disk"),
        make.manifest("storage.k8s.io/v1", "CSIDriver", "example.com", spec={}),
        make.manifest("storage.k8s.io/v1", "CSINode", "b", spec={"drivers": [driver]}),
    ]


def _devices():
    return [
        node("dra", labels={HOST: "dra"}),
        resource_slice("dra", dra.cards(2)),
        dra.device_class(),
        dra.claim_template(dra.request(count=2)),
        dra.taint_rule(pool="elsewhere"),
    ]


def _policies():
    quota = make.quota({f"requests.{GPU}": "0"})
    return [
        make.namespace("capped"),
        with_metadata(quota, namespace="capped"),
        with_metadata(make.limit_range(max={"cpu": "4"}), namespace="capped"),
        make.priority_class("urgent", 1000),
        make.runtime_class(overhead={"podFixed": {"cpu": "1"}}),
    ]


def _waiting():
    return [
        make.workload("Job", _pod("train", 4), 1),
        make.workload("Job", _pod("paused", 1), 2, suspend=True),
        make.workload("Deployment", _pod("over", 1, namespace="capped"), 1),
        _cron_job(_pod("nightly", 1)),
        _pod("giant", 16),
        _pod("second", 0, resourceClaims=[dra.OWN_CLAIM]),
    ]


def set_up(stage):
    """A Deployment's pod on the node a, and two others on b, keep the Job `train` waiting."""
    taints = [{"key": "team", "value": "vision", "effect": "NoSchedule"}]
    nodes = [_gpu_node("a", "a"), _gpu_node("b", "b", unschedulable=True)]
    stage.set_up([*nodes, _gpu_node("c", "b", taints=taints), *_storage(), *_devices()])
    stage.set_up(_policies())
    stage.create(make.workload("Deployment", _pod("web", 1), 1))
    _wait_for_the_scheduler(stage, pods=1)
    stage.admin.patch("/api/v1/nodes/b", {"spec": {"unschedulable": False}})
    stage.create(make.workload("StatefulSet", _pod("db", 1, volumes=[make.mount()]), 1))
    stage.create(_pod("notebook", 1, "b"))
    stage.create(_pod("first", 0, resourceClaims=[dra.OWN_CLAIM]))
    for pod in _wait_for_the_scheduler(stage, pods=4, all_bound=True):
        path = path_of(pod | {"apiVersion": "v1", "kind": "Pod"})
        stage.admin.patch(f"{path}/status", {"status": READY})
    stage.set_up([make.budget("web", 1)])
    for each in _waiting():
        stage.create(each)
    _wait_for_the_scheduler(stage, pods=7)
    refused = "/apis/apps/v1/namespaces/capped/deployments/over"
    wait_for(lambda: "ReplicaFailure" in str(stage.admin.get(refused)["status"]), "the refusal")


def _wait_for_the_scheduler(stage, pods, all_bound=False):
    def judged():
        found = [each for each in stage.pods() if not each["metadata"]["name"].startswith("marker")]
        waiting = [each for each in found if not each["spec"].get("nodeName")]
        are_judged = all(each["status"].get("conditions") and not all_bound for each in waiting)
        return len(found) == pods and are_judged and found

    return wait_for(judged, "the scheduler")
