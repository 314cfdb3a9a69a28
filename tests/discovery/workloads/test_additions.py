import pytest

from nodecensus.discovery.workloads.submission import read_submission
from tests.support import objects as make
from tests.support.builders import gpu_node, snapshot_of


def on_host(*ports):
    return {"spec": {"hostNetwork": True, "containers": [{"name": "c", "ports": list(ports)}]}}


def two_pods(kind, first, second):
    if kind == "RayCluster":
        workers = [{"groupName": "g", "replicas": 1, "template": second}]
        spec = {"headGroupSpec": {"template": first}, "workerGroupSpecs": workers}
        return make.manifest("ray.io/v1", kind, "w", spec=spec)
    roles = {"Master": {"template": first}, "Worker": {"template": second}}
    field = f"{kind.removesuffix('Job').lower()}ReplicaSpecs"
    return make.manifest("kubeflow.org/v1", kind, "w", spec={field: roles})


@pytest.mark.parametrize(
    ("kind", "port"),
    [("PyTorchJob", "pytorchjob-port"), ("TFJob", "tfjob-port"), ("RayCluster", "metrics")],
)
def test_the_operators_port_is_added_unless_the_template_names_it(kind, port):
    cluster, own = snapshot_of(gpu_node("n", 8)), on_host({"name": port, "containerPort": 1})
    assert cluster.fit(pod=two_pods(kind, on_host(), on_host())).placed == 1
    assert cluster.fit(pod=two_pods(kind, on_host(), own)).placed == 2


def test_a_ray_job_in_sidecar_mode_has_its_submitter_in_the_head():
    cluster = {"headGroupSpec": {"template": on_host()}}
    spec = {"rayClusterSpec": cluster, "submissionMode": "SidecarMode"}
    [workload] = read_submission(make.manifest("ray.io/v1", "RayJob", "w", spec=spec)).workloads
    assert [len(role.template.spec.containers) for role in workload.roles] == [2]
