"""Every DRA device of every driver, whether or not it is an accelerator."""

from collections import defaultdict

import msgspec

from nodecensus.discovery.kube.affinity import reaches
from nodecensus.discovery.kube.cluster import Cluster
from nodecensus.discovery.kube.kinds import SLICES, TAINT_RULES
from nodecensus.discovery.kube.node_devices import CounterId
from nodecensus.discovery.kube.nodes import Node, Taint
from nodecensus.discovery.kube.slices import Device, DeviceId, PoolId


class IndexedDevice(msgspec.Struct, frozen=True, eq=False, gc=False):
    id: DeviceId
    device: Device
    taints: tuple[Taint, ...]  # With those of the DeviceTaintRules.
    pool_is_complete: bool

    def consumption(self) -> list[tuple[CounterId, int]]:
        pool = self.id.pool_id
        return [
            ((pool, each.counter_set, each.counter), each.amount) for each in self.device.consumes
        ]


class DeviceIndex:
    def __init__(self, cluster: Cluster) -> None:
        self._by_node: dict[str, list[IndexedDevice]] = defaultdict(list)
        self.roaming: list[IndexedDevice] = []  # Those that belong to no single node.
        self.counters: dict[CounterId, int] = {}
        self.consumers: dict[PoolId, list[IndexedDevice]] = defaultdict(list)  # Of counters.

        slices = sorted(cluster.all(SLICES).values(), key=lambda each: (each.pool_id, each.key))
        newest: dict[PoolId, int] = defaultdict(int)
        for each in slices:
            newest[each.pool_id] = max(newest[each.pool_id], each.generation)
        by_pool = cluster.taint_rules_by_pool if cluster.knows(TAINT_RULES) else {}
        for each in (each for each in slices if each.generation == newest[each.pool_id]):
            rules = [rule for pool in (None, each.pool) for rule in by_pool.get(pool, {}).values()]
            is_complete = each.pool_id not in cluster.incomplete_pools
            for counter_set, counter, amount in each.shared_counters:
                self.counters[each.pool_id, counter_set, counter] = amount
            for device in each.devices:
                device_id = DeviceId(each.driver, each.pool, device.name)
                ruled = (rule.taint for rule in rules if rule.selects(device_id))
                self._add(IndexedDevice(device_id, device, (*device.taints, *ruled), is_complete))

    def reached_from(self, node: Node) -> list[IndexedDevice]:
        roaming = [each for each in self.roaming if reaches(each.device.nodes, node)]
        return self._by_node.get(node.name, []) + roaming

    def _add(self, candidate: IndexedDevice) -> None:
        node = candidate.device.node
        (self._by_node[node] if node else self.roaming).append(candidate)
        if candidate.device.consumes:
            self.consumers[candidate.id.pool_id].append(candidate)
