"""Plans and verdicts against the real control plane. PLAN_SEEDS=0-200 makes it a longer run."""

import os
import signal
import subprocess
from itertools import count

import pytest

from nodecensus.discovery.diagnosis.needs import needs_of_diagnosis
from nodecensus.discovery.jobs.doubts import STRANDING
from nodecensus.sandbox.admin import path_of
from nodecensus.sandbox.binaries import find_programs
from nodecensus.sandbox.carrying_out import carry_out
from nodecensus.sandbox.processes import wait_for
from tests.support import objects as make
from tests.support.builders import GPU, snapshot_of
from tests.support.commands import nodecensus
from tests.support.crowds import READY, Crowd, owned
from tests.support.objects import with_metadata, with_spec
from tests.support.placing import running, wanted, zoned
from tests.support.scenes import Scene

SEEDS = range(*map(int, os.environ.get("PLAN_SEEDS", "0-12").split("-")))


def crowd_that_needs_moves(seed):
    crowds = (Crowd(f"{seed} {attempt}") for attempt in count())
    for crowd in crowds:
        if snapshot_of(*crowd.objects).make_room(pod=crowd.job, replicas=crowd.replicas).moves:
            return crowd
    return None


def set_up(stage, nodes, pods, budgets=()):
    """Each pod is made on its node, and then adopted by a ReplicaSet that would replace it."""
    stage.set_up([*nodes, *(with_metadata(pod, ownerReferences=[]) for pod in pods)])
    for pod in (each for each in pods if "ownerReferences" in each["metadata"]):
        stage.create(make.workload("ReplicaSet", with_spec(pod, nodeName=""), 1))
        path = path_of(pod)
        wait_for(
            lambda path=path: stage.admin.get(path)["metadata"].get("ownerReferences"), "its owner"
        )
    stage.set_up(budgets)


def ours(stage, namespace="default", prefix=""):
    pods = [each for each in stage.pods(namespace) if each["metadata"]["name"].startswith(prefix)]
    return [each for each in pods if not each["metadata"]["name"].startswith("marker")]


def unbound(pods):
    return [each for each in pods if not each["spec"].get("nodeName")]


def submit(stage, job, replicas):
    stage.create(make.workload("Deployment", job, replicas))

    def are_judged():
        pods = ours(stage, prefix="new-")
        return len(pods) == replicas and all(each["status"].get("conditions") for each in pods)

    wait_for(are_judged, "the scheduler")


@pytest.mark.parametrize("seed", SEEDS)
def test_a_plan_that_is_sure_works(stage, tally, seed):
    crowd = crowd_that_needs_moves(seed)
    set_up(stage, crowd.nodes, crowd.pods, crowd.budgets)
    submit(stage, crowd.job, crowd.replicas)
    snapshot = stage.snapshot(needs_of_diagnosis)
    plan = snapshot.make_room("deployment/new")
    print(plan)
    assert (snapshot.why("deployment/new").verdict == "move") == plan.possible
    if not plan.possible:  # The scheduler has put one replica where the other would have gone.
        tally["no plan was left"] += 1
    elif not plan.is_sure:
        assert plan.warnings
        tally["warned"] += 1
    else:
        carry_out(stage.admin, plan)
        expected = len(crowd.pods) + crowd.replicas
        wait_for(
            lambda: len(pods := ours(stage)) == expected and not unbound(pods),
            "every pod to be bound",
            60,
        )
        tally["carried out"] += 1
        tally["carried out, with cordons in stages"] += bool(plan.warnings)
        tally[f"carried out, with {len(plan.moves)} moves"] += 1


@pytest.mark.parametrize("seed", range(2 * SEEDS.start, 2 * SEEDS.stop))
def test_a_verdict_comes_true(stage, tally, seed):
    scene = Scene(seed + 10**6)
    stage.set_up([each for each in scene.objects if each["kind"] != "ResourceQuota"])
    scheduler = stage.sandbox.processes["kube-scheduler"].popen
    scheduler.send_signal(signal.SIGSTOP)
    try:
        workload, name = scene.workloads()[0], f"{scene.kind}/new"
        stage.create(workload)

        def judged():
            why = stage.snapshot(needs_of_diagnosis).why(name, scene.namespace)
            exist = len(ours(stage, scene.namespace, "new-")) == scene.replicas
            return why if exist or why.verdict == "refused" else None

        wait_for(judged, "its pods")
        why = judged()
    finally:
        scheduler.send_signal(signal.SIGCONT)
    print(scene.features, why)
    tally[f"verdict {why.verdict}"] += 1

    def waiting():
        stage.provision(scene.namespace)
        return unbound(ours(stage, scene.namespace, "new-"))

    if why.verdict in ("fits", "preempts") and STRANDING not in why.assumed:
        wait_for(lambda: not waiting(), "its pods to be bound", 60)
    elif why.verdict == "never":
        for each in (each for each in scene.objects if each["kind"] == "Pod"):
            stage.delete_if_there(path_of(each))
        stage.catch_up()
        assert waiting()
    elif why.verdict == "refused":
        assert not ours(stage, scene.namespace, "new-")


def test_the_printed_commands_work_in_a_shell(stage, tmp_path):
    pod = owned("x", "a", 1, terminationGracePeriodSeconds=0)
    set_up(stage, zoned("a b", 4), [running("b", limits={GPU: "1"})])
    stage.admin.patch("/api/v1/nodes/b", {"spec": {"unschedulable": True}})
    stage.catch_up()
    stage.create(make.workload("Deployment", with_spec(pod, nodeName=""), 1))
    wait_for(lambda: (pods := ours(stage, prefix="x-")) and not unbound(pods), "its pod")
    stage.admin.patch("/api/v1/nodes/b", {"spec": {"unschedulable": False}})
    submit(stage, wanted({GPU: "4"}), 1)

    flag = f"--kubeconfig={stage.sandbox.kubeconfig}"
    nodecensus("dump", flag, tmp_path / "dump.json")
    plan = nodecensus("make-room", "deploy/new", flag, "-ojson").data
    assert (
        nodecensus("make-room", "deploy/new", "-f", tmp_path / "dump.json", "-ojson").data["moves"]
        == plan["moves"]
    )
    folder = find_programs(["kubectl"])["kubectl"].parent
    environment = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}", "HOME": str(tmp_path)}
    with subprocess.Popen(["sh", "-ec", "\n".join(plan["commands"])], env=environment) as shell:

        def has_ended():
            for each in ours(stage, prefix="x-"):
                if each["spec"].get("nodeName") == "b":
                    stage.admin.patch(
                        f"{path_of(pod | {'metadata': each['metadata']})}/status", {"status": READY}
                    )
            return shell.poll() is not None

        try:
            wait_for(has_ended, "the commands", 60, every=0.1)
        finally:
            shell.kill()
    assert shell.returncode == 0
    wait_for(lambda: not unbound(ours(stage)), "the job to be bound")


def test_a_workload_whose_pods_were_refused_is_explained_live_and_from_a_dump(stage, tmp_path):
    stage.set_up([*zoned("a"), make.quota({f"requests.{GPU}": "0"})])
    secret = {"env": [{"name": "TOKEN", "value": "hunter2"}], "args": ["hunter2"]}
    job = wanted({GPU: "1"})
    job["spec"]["containers"][0] |= secret
    stage.create(make.workload("Job", job, 2))
    flag = f"--kubeconfig={stage.sandbox.kubeconfig}"
    nodecensus("dump", flag, tmp_path / "dump.json")
    assert "hunter2" not in (tmp_path / "dump.json").read_text()
    for source in (flag, f"--filename={tmp_path / 'dump.json'}"):
        assert nodecensus("why", "job/new", source).out.startswith("Refused:")
        [row] = nodecensus("pending", source, "-ojson").data["pending"]
        assert (row["owner"], row["pods"], row["verdict"]) == ("Job/new", 2, "refused")


@pytest.mark.parametrize(
    "policy", [make.quota({f"requests.{GPU}": "0"}), make.limit_range(max={"cpu": "1"})]
)
def test_a_pod_stays_if_a_newer_policy_would_refuse_its_replacement(stage, policy):
    pod = owned("x", "a", 1, cpu=2, terminationGracePeriodSeconds=0)
    set_up(stage, zoned("a b", 4), [pod])
    plan = stage.snapshot(needs_of_diagnosis).make_room(node="a")
    assert (len(plan.moves), plan.assumed) == (1, ())

    stage.set_up([policy])
    [blocked] = stage.snapshot(needs_of_diagnosis).make_room(node="a").blocked
    assert "would be refused" in blocked.reason
    stage.admin.delete(path_of(pod))
    replica_set = "/apis/apps/v1/namespaces/default/replicasets/x"
    wait_for(lambda: "ReplicaFailure" in str(stage.admin.get(replica_set)["status"]), "the refusal")
