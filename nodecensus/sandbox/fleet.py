"""The demo's fleet: it has plenty of GPUs free, and none where a large job needs them."""

from nodecensus.discovery.kube.affinity import ZONE
from nodecensus.sandbox import manifests
from nodecensus.sandbox.admin import Admin, Object
from nodecensus.sandbox.manifests import Texts
from nodecensus.sandbox.processes import wait_for

GPU = "nvidia.com/gpu"
H100 = {"nvidia.com/gpu.product": "NVIDIA-H100-80GB-HBM3", "nvidia.com/gpu.memory": "81559"}
ZONES = ("us-central1-a", "us-central1-b")
_RESERVED = {"key": "team", "value": "vision", "effect": "NoSchedule"}


def add_fleet(admin: Admin) -> None:
    for name in ("batch", "chat", "research"):
        admin.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
    for number in range(1, 8):
        labels = H100 | {ZONE: ZONES[number % 2]}
        node = manifests.node(f"h100-{number}", {GPU: "8", "cpu": "96", "memory": "1Ti"}, labels)
        node["spec"]["taints"] = [_RESERVED] if number > 5 else []
        admin.create(node)
    for number in (1, 2):
        labels = {"cloud.google.com/gke-accelerator": "nvidia-l4", ZONE: ZONES[number % 2]}
        admin.create(manifests.node(f"l4-{number}", {GPU: "4"}, labels))
    admin.create(manifests.node("cpu-2", {"cpu": "96"}, {ZONE: ZONES[0]}))
    _run(admin, "batch", "tokenize", {"cpu": "90"}, ["h100-5"])
    _run(admin, "chat", "llm", {GPU: "2", "cpu": "16"}, ["h100-1", "h100-1", "h100-2", "h100-2"])
    _run(
        admin,
        "chat",
        "embed",
        {GPU: "1", "cpu": "8"},
        ["h100-3", "h100-3", "h100-4", "h100-4", "l4-1"],
    )


def job(name: str, limits: Texts, namespace: str, node_selector: Texts) -> Object:
    pod = manifests.pod(name, "", limits)["spec"]
    template = {"spec": pod | {"restartPolicy": "Never", "nodeSelector": dict(node_selector)}}
    metadata = {"name": name, "namespace": namespace}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": metadata,
        "spec": {"template": template},
    }


def submit(admin: Admin, name: str, limits: Texts, node_selector: Texts = H100) -> None:
    """Create a Job in `research`, and wait for the scheduler's verdict on its pod."""
    admin.create(job(name, limits, "research", node_selector))
    wait_for(
        lambda: [pod for pod in pods_of(admin, name) if pod["status"].get("conditions")],
        "the scheduler",
    )


def pods_of(admin: Admin, job: str) -> list[Object]:
    path = f"/api/v1/namespaces/research/pods?labelSelector=job-name%3D{job}"
    pods: list[Object] = admin.get(path)["items"]
    return pods


def _run(admin: Admin, namespace: str, name: str, limits: dict[str, str], nodes: list[str]) -> None:
    """Make pods on these nodes, and then the ReplicaSet that adopts them."""
    labels, pods = {"app": name}, f"/api/v1/namespaces/{namespace}/pods"
    for number, node in enumerate(nodes):
        pod = manifests.pod(f"{name}-{number}", node, limits, namespace)
        pod["metadata"]["labels"] = labels
        admin.create(pod)
    template = {"metadata": {"labels": labels}, "spec": manifests.pod(name, "", limits)["spec"]}
    spec = {"replicas": len(nodes), "selector": {"matchLabels": labels}, "template": template}
    metadata = {"name": name, "namespace": namespace}
    admin.create(
        {"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": metadata, "spec": spec}
    )
    wait_for(
        lambda: all(pod["metadata"].get("ownerReferences") for pod in admin.get(pods)["items"]),
        "the ReplicaSet",
    )
