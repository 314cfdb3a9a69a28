"""A replica that asks for a model, family or memory size needs a node that has it."""

from nodecensus.discovery.accelerators.node_info import NodeState
from nodecensus.discovery.scheduling.filter import Filter
from nodecensus.discovery.scheduling.rejection import Code, Rejection, Rejections


class AcceleratorModel(Filter):
    def pre_filter(self) -> bool:
        if self.replica.devices is None:
            return False
        self._devices = self.replica.devices
        self._lacks_it = (Rejection(Code.NO_SUCH_MODEL, f"node(s) had no {self._devices.wanted}"),)
        return True

    def filter(self, state: NodeState) -> Rejections:
        return () if state.offers and self._devices.model_on(state) else self._lacks_it
