"""Seeded clusters of real workloads, with a question for `make-room` that takes some moves."""

import random

from nodecensus.sandbox.manifests import node
from tests.support import objects as make
from tests.support.builders import GPU
from tests.support.crowds import owned
from tests.support.objects import HOST, ZONE, with_metadata, with_spec
from tests.support.placing import wanted

_KINDS = ("Deployment", "Deployment", "ReplicaSet", "StatefulSet", "Job", "Job")
_OPERATOR = {"apiVersion": "example.com/v1", "kind": "Flow", "name": "x", "uid": "x"}
_IGNORE = {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}
_FAIL = {"action": "FailJob", "onExitCodes": {"operator": "NotIn", "values": [0]}}
_COUNT = {"action": "Count", "onExitCodes": {"operator": "In", "values": [143]}}
_RETRIES = (
    *({"backoffLimit": limit} for limit in (0, 1, 1, 2, 6)),
    *({"completionMode": "Indexed", "backoffLimitPerIndex": limit} for limit in (0, 1)),
    {"podFailurePolicy": {"rules": [_FAIL]}},
    {"podFailurePolicy": {"rules": [_IGNORE, _FAIL]}, "backoffLimit": 0},
    {"podFailurePolicy": {"rules": [_COUNT, _IGNORE]}, "backoffLimit": 1},
)
_STRATEGIES = (
    {"podManagementPolicy": "OrderedReady"},
    {"updateStrategy": {"type": "RollingUpdate"}},
    {"updateStrategy": {"type": "OnDelete"}},
)


class Workplace:
    def __init__(self, seed):
        self._rng = rng = random.Random(seed)
        self.nodes, self._left = [], {}
        for name in (f"n{number}" for number in range(rng.randint(3, 6))):
            gpus, cpus = rng.choice([0, 4, 4, 8, 8]), rng.choice([8, 16])
            labels = {HOST: name, ZONE: rng.choice("ab")}
            self.nodes.append(node(name, {GPU: str(gpus), "cpu": str(cpus)}, labels))
            self._left[name] = gpus, cpus
        self.workloads, self.pods, self.budgets, self.least_ready = [], [], [], {}
        apps = [f"w{number}" for number in range(rng.randint(3, 7))]
        for app in apps:
            self._add_workload(app, apps)
        # The question is about these nodes if there are any, and else about the job.
        self.emptied = rng.sample(sorted(self._left), rng.choice([0, 0, 0, 1, 2, 2]))
        self.is_submitted, self.replicas = rng.random() < 0.5, rng.choice([1, 1, 2])
        rules = (
            {"affinity": make.anti_affinity(make.term(rng.choice([HOST, ZONE]), rng.choice(apps)))},
            {"affinity": make.affinity(make.term(ZONE, rng.choice(apps)))},
            {"topologySpreadConstraints": [make.spread(ZONE)]},
        )
        limits = {GPU: rng.choice("48"), "cpu": rng.choice("48")}
        pod = wanted(limits, **rng.choice(rules) if rng.random() < 0.5 else {})
        self.job = make.workload("Deployment", pod, self.replicas)

    @property
    def objects(self):
        return [*self.nodes, *self.workloads, *self.pods, *self.budgets]

    def nodes_of(self, app):
        pods = (pod for pod in self.pods if pod["metadata"]["labels"]["app"] == app)
        return [pod["spec"]["nodeName"] for pod in pods]

    def _add_workload(self, app, apps):
        rng = self._rng
        kind, gpus, cpus = rng.choice(_KINDS), rng.choice([0, 1, 1, 2]), rng.choice([1, 1, 2, 6])
        rules = (
            {"nodeSelector": {ZONE: rng.choice("ab")}},
            {"affinity": make.anti_affinity(make.term(HOST, rng.choice(apps)))},
            {"affinity": make.anti_affinity(make.term(rng.choice([HOST, ZONE]), "new"))},
            {"topologySpreadConstraints": [make.spread(ZONE, app)]},
            {"tolerations": [{"operator": "Exists"}]},
        )
        spec = rng.choice(rules) if rng.random() < 0.2 else {}
        if not (places := self._take_room(rng.choice([1, 2, 2, 3]), gpus, cpus)):
            return
        for number, place in enumerate(places):
            self.pods.append(owned(f"{app}-{number}", place, gpus, cpus, kind, app, **spec))
        more = rng.choice({"Job": _RETRIES, "StatefulSet": _STRATEGIES}.get(kind, [{}]))
        template = with_metadata(with_spec(self.pods[-1], nodeName=""), name=app)
        workload = make.workload(kind, template, len(places), **more)
        if rng.random() < 0.2:
            workload = with_metadata(workload, ownerReferences=[_OPERATOR | {"controller": True}])
        self.workloads.append(workload)
        if rng.random() < 0.4:
            allowed = rng.choice([0, 1, 1, 1])
            self.least_ready[app] = len(places) - allowed
            budget = make.budget(app, allowed)
            del budget["spec"]["maxUnavailable"]  # The controller can't work that out for a Job.
            self.budgets.append(with_spec(budget, minAvailable=self.least_ready[app]))

    def _take_room(self, pods, gpus, cpus):
        """Replicas often share a node, so that a plan has to evict several of them."""
        places = []
        for _ in range(pods):
            roomy = [name for name, has in self._left.items() if has[0] >= gpus and has[1] >= cpus]
            together = [name for name in roomy if name in places and self._rng.random() < 0.6]
            if roomy:
                places.append(name := self._rng.choice(together or roomy))
                self._left[name] = self._left[name][0] - gpus, self._left[name][1] - cpus
        return places
