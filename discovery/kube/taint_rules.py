"""DeviceTaintRules, which taint devices without their ResourceSlices showing it."""

import msgspec

from nodecensus.discovery.kube.nodes import Taint
from nodecensus.discovery.kube.slices import DeviceId
from nodecensus.discovery.kube.wire import Metadata, Wire
from nodecensus.errors import InputError


class DeviceSelector(msgspec.Struct, frozen=True, gc=False):
    """Selects the devices that a rule taints. A field that is None matches any value."""

    driver: str | None = None
    pool: str | None = None
    device: str | None = None


class DeviceTaintRule(msgspec.Struct, frozen=True, gc=False):
    key: str
    taint: Taint
    # An empty selector matches every device. None matches no device.
    selector: DeviceSelector | None
    uid: str = ""
    resource_version: str = ""

    def selects(self, device: DeviceId) -> bool:
        selector = self.selector
        return (
            selector is not None
            and selector.driver in (None, device.driver)
            and selector.pool in (None, device.pool)
            and selector.device in (None, device.name)
        )


class _Selector(Wire):
    driver: str | None = None
    pool: str | None = None
    device: str | None = None
    # These two fields exist only in v1alpha3, up to Kubernetes 1.34.
    device_class_name: str | None = None
    selectors: tuple[Wire, ...] = ()


class _RuleSpec(Wire):
    taint: Taint
    device_selector: _Selector | None = None


class WireTaintRule(Wire):
    metadata: Metadata
    spec: _RuleSpec


def slim_taint_rule(rule: WireTaintRule) -> DeviceTaintRule:
    metadata, written, selector = rule.metadata, rule.spec.device_selector, None
    if written and (written.device_class_name or written.selectors):
        raise InputError("it selects by DeviceClass or by CEL, which nodecensus doesn't evaluate")
    if written:
        selector = DeviceSelector(written.driver, written.pool, written.device)
    return DeviceTaintRule(
        metadata.name, rule.spec.taint, selector, metadata.uid, metadata.resource_version
    )
