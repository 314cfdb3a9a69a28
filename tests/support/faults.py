"""Manifests of nodes and pods that are out of order."""

from datetime import UTC, datetime, timedelta

from nodecensus.sandbox.manifests import node, pod
from tests.support import objects as make
from tests.support.builders import GPU
from tests.support.objects import with_metadata

NOW = datetime(2026, 6, 1, tzinfo=UTC)
TYPE = "node.kubernetes.io/instance-type"
PLUGIN, DRIVER = "nvidia-device-plugin-daemonset", "nvidia-driver-daemonset"


def ago(minutes):
    return (NOW - timedelta(minutes=minutes)).strftime("%Y-%m-%dT%H:%M:%SZ")


def aged(manifest, minutes):
    return with_metadata(manifest, creationTimestamp=ago(minutes))


def silent(name="a", instance_type="g4dn.12xlarge"):
    """Return a node with four T4s that offers none."""
    return node(name, labels={TYPE: instance_type})


def offering(name, capacity, allocatable=None, labels=None):
    manifest = node(name, {GPU: str(capacity)}, labels)
    manifest["status"]["allocatable"][GPU] = str(capacity if allocatable is None else allocatable)
    return manifest


def status_of(reason=None, restarts=0):
    """Without a reason, it is the status of a ready pod."""
    container = {"name": "main", "image": "", "imageID": "", "ready": not reason}
    container |= {
        "restartCount": restarts,
        "state": {"waiting": {"reason": reason}} if reason else {},
    }
    return {
        "phase": "Pending" if reason and not restarts else "Running",
        "conditions": [{"type": "Ready", "status": str(not reason)}],
        "containerStatuses": [container],
    }


def daemon_pod(daemon_set=PLUGIN, on="a", reason=None, restarts=0, namespace="kube-system"):
    owner = {"apiVersion": "apps/v1", "kind": "DaemonSet", "name": daemon_set}
    owners = [owner | {"uid": "1", "controller": True}]
    manifest = with_metadata(pod(f"{daemon_set}-{on}", on, {}, namespace), ownerReferences=owners)
    return manifest | {"status": status_of(reason, restarts)}


def crashing(daemon_set=PLUGIN, on="a", **options):
    return daemon_pod(daemon_set, on, "CrashLoopBackOff", 41, **options)


def daemon_set(name=PLUGIN, **spec):
    return make.manifest(
        "apps/v1", "DaemonSet", name, "kube-system", spec={"template": {"spec": spec}}
    )


def rejected(manifest, reason="UnexpectedAdmissionError"):
    return manifest | {"status": {"phase": "Failed", "reason": reason, "message": "GPU is lost"}}


def event(reason, name, message="it failed", kind="Pod", namespace="default", **about):
    return make.manifest("v1", "Event", f"{name}.{reason.lower()}", namespace) | {
        "involvedObject": {"kind": kind, "name": name, "namespace": namespace, **about},
        "reason": reason,
        "message": message,
        "source": {"component": "someone"},
        "lastTimestamp": ago(1),
    }
