"""Volume attach limits. This rejects no node, but adds a caveat if a chosen one may be full."""

from nodecensus.discovery.accelerators.node_info import NodeState
from nodecensus.discovery.causes.caveats import Unchecked
from nodecensus.discovery.kube.kinds import CSI_NODES, VOLUME_CLAIMS, VOLUMES
from nodecensus.discovery.scheduling.filter import Filter
from nodecensus.discovery.scheduling.rejection import Rejections


class NodeVolumeLimits(Filter):
    def pre_filter(self) -> bool:
        spec = self.replica.spec
        self.one_at_a_time = bool(spec.own_volumes)
        return bool(spec.own_volumes) or any(map(self._may_attach, spec.volume_claims))

    def filter(self, state: NodeState) -> Rejections:
        return ()

    def reserve(self, state: NodeState) -> None:
        cluster, name = self.trial.cluster, state.node.name
        if why := cluster.why_unknown(CSI_NODES, name):
            self.caveats.add(Unchecked.UNREAD_VOLUME_LIMITS, why=why)
        elif (limits := cluster.all(CSI_NODES).get(name)) and limits.most_volumes:
            pods = [*self.trial.residents_on(name), self.replica]
            named = {(pod.namespace, claim) for pod in pods for claim in pod.spec.volume_claims}
            at_most = len(named) + sum(len(pod.spec.own_volumes) for pod in pods)
            if at_most > min(limits.most_volumes.values()):
                self.caveats.add(Unchecked.VOLUME_LIMIT)

    def _may_attach(self, name: str) -> bool:
        cluster = self.trial.cluster
        claim = cluster.all(VOLUME_CLAIMS).get(f"{self.replica.namespace}/{name}")
        volume = cluster.all(VOLUMES).get(claim.volume or "") if claim else None
        return claim is not None and (volume is None or volume.csi_driver is not None)
