"""Checks whether a job's claims wait for a DRA driver that has published nothing on its node."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from nodecensus.discovery.causes.caveats import Assumed
from nodecensus.discovery.causes.codes import Cause, CauseCode
from nodecensus.discovery.diagnosis.inquiry import Inquiry
from nodecensus.discovery.jobs.pod_sets import PodSet
from nodecensus.discovery.jobs.stages import place_job
from nodecensus.discovery.kube.device_requests import ClaimSpec
from nodecensus.discovery.kube.kinds import CLAIM_TEMPLATES, CLAIMS, DEVICE_CLASSES


def check(inquiry: Inquiry) -> Iterable[Cause]:
    pod_set = inquiry.short
    if not pod_set or not pod_set.replica.has_claims or inquiry.has("preempts", "refused"):
        return ()
    drivers = " ".join(_driver_hints(inquiry, pod_set))
    faults = {
        fault.node: fault
        for on_node in inquiry.workbench.faults.values()
        for fault in on_node
        if fault.hardware
        and fault.cause.code is not CauseCode.DEVICES_MISSING
        and any(driver.name in drivers for driver in fault.hardware.row.drivers)
    }
    if not faults or inquiry.outcome.placements[pod_set].blocked:
        return ()
    # We can't know the devices that the driver would publish, so try the pods without claims.
    replica, outcome = pod_set.replica, inquiry.outcome
    bare = replace(replica, spec=replace(replica.spec, claims=()), own_claims=())
    rest = replace(pod_set, replica=bare, count=pod_set.count - outcome.placements[pod_set].placed)
    trial = outcome.trial.fork()
    trial.add_node(
        *(node for node in inquiry.workbench.mended_for(inquiry.job) if node.name in faults)
    )
    nodes = [name for name in faults if name in trial.selected]
    on_silent_nodes = place_job(replace(inquiry.job, trial=trial, pod_sets=[rest]), nodes)
    if not on_silent_nodes.is_complete:
        return ()
    used = tuple(on_silent_nodes.pods_by_node())
    inquiry.caveats.add(Assumed.CLAIMS_WOULD_FIT, nodes=used)
    inquiry.needs_repair = not inquiry.job.trial.cluster.slices_by_node
    return [faults[name].cause for name in used[:3]]


def _driver_hints(inquiry: Inquiry, pod_set: PodSet) -> Iterator[str]:
    """Yield the names and selectors of the claims' classes, one of which names the driver."""
    cluster, replica = inquiry.job.trial.cluster, pod_set.replica
    specs: list[ClaimSpec] = list(replica.own_claims)
    for claim in replica.spec.claims:
        stored = cluster.all(CLAIMS).get(f"{replica.namespace}/{claim.resource_claim_name}")
        key = f"{replica.namespace}/{claim.resource_claim_template_name}"
        if found := stored or cluster.all(CLAIM_TEMPLATES).get(key):
            specs.append(found.spec)
    for request in (request for spec in specs for options in spec.requests for request in options):
        device_class = cluster.all(DEVICE_CLASSES).get(request.device_class)
        yield from (request.device_class, *(device_class.selectors if device_class else ()))
