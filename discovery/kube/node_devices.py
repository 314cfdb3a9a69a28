"""One node's DRA devices, and what keeps the scheduler from allocating them."""

from collections.abc import Collection, Iterable, Mapping

import msgspec

from nodecensus.discovery.kube.slices import Device, DeviceId, PoolId, ResourceSlice
from nodecensus.discovery.kube.taint_rules import DeviceTaintRule

CounterId = tuple[PoolId, str, str]  # The pool, counter set name and counter name.


class NodeDevices(msgspec.Struct, frozen=True):
    devices: Mapping[DeviceId, Device] = {}
    tainted: Mapping[DeviceId, str] = {}  # The key of each device's first blocking taint.
    incomplete_pools: Collection[PoolId] = ()
    counters: Mapping[CounterId, int] = {}


def node_devices(
    node: str,
    slices: Iterable[ResourceSlice],
    rules: Collection[DeviceTaintRule] = (),
    incomplete_pools: Collection[PoolId] = (),
) -> NodeDevices:
    devices, counters = {}, {}
    for resource_slice in sorted(slices, key=lambda found: (found.pool_id, found.key)):
        for device in resource_slice.devices:
            if device.node == node:
                devices[DeviceId(resource_slice.driver, resource_slice.pool, device.name)] = device
        for counter_set, counter, amount in resource_slice.shared_counters:
            counters[resource_slice.pool_id, counter_set, counter] = amount
    tainted: dict[DeviceId, str] = {}
    for device_id, device in devices.items():
        for taint in (*device.taints, *(rule.taint for rule in rules if rule.selects(device_id))):
            if taint.blocks_scheduling:
                tainted.setdefault(device_id, taint.key)
    return NodeDevices(devices, tainted, incomplete_pools, counters)
