"""Manifests of Karpenter's, cluster-autoscaler's and Cluster API's objects."""

from datetime import datetime, timedelta

import yaml

from nodecensus.sandbox.manifests import daemon_set
from tests.support.builders import GPU
from tests.support.objects import manifest, with_metadata
from tests.support.placing import wanted

TYPE, AWS = "node.kubernetes.io/instance-type", "karpenter.k8s.aws/instance-"
DAY = "2026-03-01"
NOW = datetime.fromisoformat(f"{DAY}T10:05Z")


def at(minute):
    """Return the time so many minutes after ten o'clock."""
    return (NOW + timedelta(minutes=minute - 5)).isoformat()


def requirement(key, *values, operator="In", **more):
    return {"key": key, "operator": operator, "values": list(values), **more}


def node_pool(
    name="gpu",
    *requirements,
    types=("p5.48xlarge",),
    provider="karpenter.k8s.aws",
    taints=(),
    labels=None,
    used=None,
    is_ready=True,
    **spec,
):
    template = {
        "nodeClassRef": {"group": provider, "kind": "NodeClass", "name": "default"},
        "requirements": [*requirements, *([requirement(TYPE, *types)] if types else [])],
        "taints": [{"key": key, "effect": "NoSchedule"} for key in taints],
    }
    ready = {"type": "Ready", "status": str(is_ready), "message": "" if is_ready else "hush"}
    return manifest(
        "karpenter.sh/v1",
        "NodePool",
        name,
        spec={"template": {"metadata": {"labels": labels or {}}, "spec": template}, **spec},
        status={"conditions": [ready], "resources": used or {}},
    )


def node_claim(waits_for="Registered", reason="NodeNotFound", created=0, name="gpu-x1"):
    steps = ("Launched", "Registered", "Initialized")
    conditions = [{"type": step, "status": "True"} for step in steps[: steps.index(waits_for)]]
    conditions.append({"type": waits_for, "status": "Unknown", "reason": reason})
    size = {"cpu": "192", "memory": "2000Gi", "pods": "100", GPU: "8"}
    status = {} if waits_for == "Launched" else {"capacity": size, "allocatable": size}
    claim = manifest(
        "karpenter.sh/v1", "NodeClaim", name, spec={}, status=status | {"conditions": conditions}
    )
    labels = {"karpenter.sh/nodepool": "gpu", TYPE: "p5.48xlarge"}
    return with_metadata(claim, labels=labels, creationTimestamp=at(created))


def event(reason, message, source="karpenter", minute=1, about=("Pod", "new")):
    return manifest(
        "v1",
        "Event",
        f"{reason.lower()}.{minute}",
        "default",
        involvedObject={"kind": about[0], "name": about[1]},
        reason=reason,
        message=message,
        source={"component": source},
        lastTimestamp=at(minute),
    )


def unscheduled(gpus=8, **spec):
    pod = with_metadata(wanted({GPU: str(gpus)}, **spec), creationTimestamp=at(0))
    return pod | {"status": {"phase": "Pending"}}


def agent(name="agent", tolerations=(), **requests):
    """Return a DaemonSet for every node whose taints it tolerates."""
    agents = daemon_set(name, "")
    containers = [{"name": "main", "image": "agent", "resources": {"requests": requests}}]
    agents["spec"]["template"]["spec"] = {"containers": containers, "tolerations": [*tolerations]}
    return agents


def node_group(name="aks-gpu-1-vmss", target=1, most=3, state="NoActivity", error=""):
    backoff = {"backoffInfo": {"errorCode": "Quota", "errorMessage": error}} if error else {}
    health = {"status": "Healthy", "cloudProviderTarget": target, "minSize": 0, "maxSize": most}
    return {"name": name, "health": health, "scaleUp": {"status": state, **backoff}}


def autoscaler_status(*groups, as_text=False, minute=0):
    text = yaml.dump({"autoscalerStatus": "Running", "nodeGroups": list(groups)})
    if as_text:
        text = f"Cluster-autoscaler status at {DAY}:\nCluster-wide:\n  Health: Healthy\n\n"
        text += "NodeGroups:\n" + "".join(map(_as_text, groups))
    status = manifest(
        "v1", "ConfigMap", "cluster-autoscaler-status", "kube-system", data={"status": text}
    )
    updated = f"{DAY} {at(minute)[11:19]}.5 +0000 UTC"
    return with_metadata(
        status, annotations={"cluster-autoscaler.kubernetes.io/last-updated": updated}
    )


def _as_text(group):
    sizes = "cloudProviderTarget={cloudProviderTarget} (minSize=0, maxSize={maxSize})"
    return (
        f"  Name:        {group['name']}\n"
        f"  Health:      Healthy (ready=1 {sizes.format(**group['health'])})\n"
        f"  ScaleUp:     {group['scaleUp']['status']} (ready=1)\n\n"
    )


def machine_deployment(name="gpu", **capacity):
    prefix = "capacity.cluster-autoscaler.kubernetes.io/"
    annotations = {prefix + key.replace("_", "-"): text for key, text in capacity.items()}
    annotations["cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size"] = "3"
    deployment = manifest("cluster.x-k8s.io/v1beta1", "MachineDeployment", name, "default")
    return with_metadata(deployment, annotations=annotations)
