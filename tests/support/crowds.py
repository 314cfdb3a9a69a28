"""Seeded clusters whose free GPUs are in pieces, with a job that needs some in one place."""

import random

from nodecensus.sandbox.manifests import node
from tests.support import objects as make
from tests.support.builders import GPU
from tests.support.objects import HOST, ZONE, with_metadata
from tests.support.placing import running, wanted

READY = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}


def owned(name, on_node, gpus=0, cpu=0, kind="ReplicaSet", app=None, **spec):
    limits = {resource: str(amount) for resource, amount in ((GPU, gpus), ("cpu", cpu)) if amount}
    owner = {"apiVersion": "apps/v1", "kind": kind, "name": app or name, "controller": True}
    pod = running(on_node, app or name, limits=limits, name=name, **spec)
    return with_metadata(pod, ownerReferences=[owner]) | {
        "status": READY if on_node else {"phase": "Pending"}
    }


class Crowd:
    def __init__(self, seed, most_nodes=6):
        rng = random.Random(seed)
        self.nodes, self.pods, self.budgets = [], [], []
        for number in range(rng.randint(2, most_nodes)):
            name, gpus, cpus = f"n{number}", rng.choice([0, 4, 4, 8, 8]), rng.choice([8, 16])
            labels = {HOST: name, ZONE: rng.choice("ab")}
            self.nodes.append(node(name, {GPU: str(gpus), "cpu": str(cpus)}, labels))
            for _ in range(rng.randint(1, 3)):
                its_gpus, its_cpus = (
                    min(gpus, rng.choice([0, 1, 1, 2, 3])),
                    min(cpus, rng.choice([1, 2, 6])),
                )
                gpus, cpus = gpus - its_gpus, cpus - its_cpus
                self._add_pod(rng, name, its_gpus, its_cpus)
        self.replicas = rng.choice([1, 1, 2])
        self.job = wanted(
            {GPU: rng.choice("48"), "cpu": rng.choice("48")}, terminationGracePeriodSeconds=0
        )

    def _add_pod(self, rng, on_node, gpus, cpus):
        name, spec = f"p{len(self.pods)}", {"terminationGracePeriodSeconds": 0}
        pod = with_metadata(owned(name, on_node, gpus, cpus, **spec), labels={"app": name})
        if rng.random() < 0.1:
            del pod["metadata"]["ownerReferences"]
        elif rng.random() < 0.25:  # These share a budget of one.
            pod["metadata"]["labels"]["tier"] = "guarded"
            budget = make.budget("guarded", 1)
            self.budgets = [make.with_spec(budget, selector={"matchLabels": {"tier": "guarded"}})]
        self.pods.append(pod)

    @property
    def objects(self):
        return [*self.nodes, *self.pods, *self.budgets]
