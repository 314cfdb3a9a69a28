"""What `kubectl apply` of a workload does to the pods of the stored one with its name."""

import math
import re
from fractions import Fraction
from itertools import chain
from typing import NamedTuple

from msgspec import field

from nodecensus.discovery.basics.trees import convert
from nodecensus.discovery.kube.cluster import Cluster
from nodecensus.discovery.kube.owners import Owner
from nodecensus.discovery.kube.ownership import owners_of
from nodecensus.discovery.kube.pod_spec import slim_pod_spec
from nodecensus.discovery.kube.pods import Pod
from nodecensus.discovery.kube.quantity import parse_milli
from nodecensus.discovery.kube.wire import Wire
from nodecensus.discovery.workloads.client_models import Manifest
from nodecensus.discovery.workloads.roles import Template
from nodecensus.discovery.workloads.submission import Workload
from nodecensus.errors import InputError

_NAME_IN_A_POD = 40  # Controllers shorten a long name, but keep at least so much of it.
_DEFAULT_PACE = "25%"


class Scale(NamedTuple):
    """The pods stay as they are, and only their number changes."""


class Recreate(NamedTuple):
    """The old pods go before the new ones come."""

    is_certain: bool = True


class Roll(NamedTuple):
    surge: int  # How many pods there may be above the number of replicas.
    unavailable: int  # How many of the replicas may be missing.


Strategy = Scale | Recreate | Roll


class _Pace(Wire):
    max_surge: str = _DEFAULT_PACE
    max_unavailable: str | None = None
    partition: int = 0


class _Strategy(Wire):
    type: str = "RollingUpdate"
    rolling_update: _Pace = field(default_factory=_Pace)


def old_pods_of(cluster: Cluster, workload: Workload) -> list[Pod]:
    """Return the pods of the stored workload that has this one's kind, namespace and name."""
    kind, metadata = workload.kind, workload.metadata
    if not metadata.name or kind.name == "CronJob":  # Applying a CronJob leaves its Jobs alone.
        return []
    owner = Owner.of(kind.name, metadata.name, kind.group)
    start = f"{metadata.namespace}/{metadata.name[:_NAME_IN_A_POD]}"
    pods = chain(cluster.bound_pods(), cluster.waiting_pods.values())
    named = (pod for pod in pods if pod.key.startswith(start) and not pod.is_terminating)
    return [pod for pod in named if owner in owners_of(cluster, pod)]


def strategy_of(workload: Workload, written: Manifest, stored: Manifest, replicas: int) -> Strategy:
    """`written` and `stored` are the two specs. A field that the file leaves out stays."""
    kind = workload.kind
    if kind.group != "apps":
        return Recreate(is_certain=kind.group in ("", "batch"))
    if kind.name == "ReplicaSet" or _has_the_same_template(written, stored):
        return Scale()
    key = "strategy" if kind.name == "Deployment" else "updateStrategy"
    strategy = convert(written.get(key) or stored.get(key, {}), _Strategy, f"spec.{key}")
    pace = strategy.rolling_update
    if strategy.type == "Recreate":
        return Recreate()
    if kind.name == "Deployment":
        surge = math.ceil(_share_of(replicas, pace.max_surge))
        unavailable = math.floor(_share_of(replicas, pace.max_unavailable or _DEFAULT_PACE))
        return Roll(surge, unavailable or int(not surge))  # Both can't be 0, or nothing would move.
    if strategy.type == "OnDelete" or pace.partition >= replicas:
        return Scale()
    return Recreate(is_certain=False) if pace.partition else Roll(surge=0, unavailable=1)


def _share_of(replicas: int, text: str) -> Fraction:
    if not re.fullmatch("[0-9]{1,9}%?", text):
        raise InputError(f"maxSurge and maxUnavailable take a number or a percentage, not {text!r}")
    return Fraction(replicas * int(text[:-1]), 100) if text.endswith("%") else Fraction(int(text))


def _has_the_same_template(written: Manifest, stored: Manifest) -> bool:
    """The API server adds defaults, so the stored template may have more than the written one."""
    if not _is_part_of(written.get("template"), stored.get("template")):
        return False
    new, old = (convert(spec["template"], Template, "spec.template") for spec in (written, stored))
    specs = [slim_pod_spec(template.spec, {}) for template in (new, old)]
    return specs[0] == specs[1] and new.metadata.labels == old.metadata.labels


def _is_part_of(written: object, stored: object) -> bool:
    if isinstance(written, dict):
        has = stored if isinstance(stored, dict) else {}
        return all(_is_part_of(value, has.get(key)) for key, value in written.items())
    if isinstance(written, list):
        items = stored if isinstance(stored, list) else []
        return len(written) == len(items) and all(map(_is_part_of, written, items))
    if written == stored or (stored is None and written in ("", "false")):
        return True
    try:  # The API server respells quantities, such as 0.5 as 500m.
        return parse_milli(str(written)) == parse_milli(str(stored))
    except InputError:
        return False
