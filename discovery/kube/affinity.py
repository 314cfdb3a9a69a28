"""Node selector terms, pod affinity terms and topology spread constraints."""

from collections.abc import Mapping

import msgspec
from msgspec import field

from nodecensus.discovery.kube.nodes import Node
from nodecensus.discovery.kube.selector import Requirement, Selector, selector_from_labels, selects
from nodecensus.discovery.kube.wire import Wire

HOSTNAME = "kubernetes.io/hostname"
INSTANCE_TYPE = "node.kubernetes.io/instance-type"
ZONE = "topology.kubernetes.io/zone"
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


class NodeSelectorTerm(msgspec.Struct, frozen=True, rename="camel", gc=False):
    match_expressions: Selector = ()
    match_fields: Selector = ()

    def matches(self, node: Node) -> bool:
        if not self.match_expressions and not self.match_fields:
            return False  # Unlike an empty label selector, an empty term matches nothing.
        fields = {"metadata.name": node.name}
        return selects(self.match_expressions, node.labels) and selects(self.match_fields, fields)


# A node must match at least one term. None matches every node.
NodeTerms = tuple[NodeSelectorTerm, ...] | None


def reaches(terms: NodeTerms, node: Node) -> bool:
    return terms is None or any(term.matches(node) for term in terms)


def only_node(name: str) -> NodeTerms:
    return (NodeSelectorTerm(match_fields=(Requirement("metadata.name", "In", (name,)),)),)


class PodAffinityTerm(msgspec.Struct, frozen=True, gc=False):
    """A pod (anti-)affinity term. If it specifies no namespaces, it applies to its pod's own."""

    topology_key: str
    selector: Selector | None  # None selects no pod.
    namespaces: tuple[str, ...] = ()
    namespace_selector: Selector | None = None


class SpreadConstraint(msgspec.Struct, frozen=True, gc=False):
    topology_key: str
    selector: Selector | None
    max_skew: int
    min_domains: int
    honors_node_affinity: bool
    honors_taints: bool


class WireNodeSelector(Wire):
    node_selector_terms: tuple[NodeSelectorTerm, ...] = ()


def slim_terms(selector: WireNodeSelector | None) -> NodeTerms:
    return selector.node_selector_terms if selector else None


class WireLabelSelector(Wire):
    match_labels: dict[str, str] = field(default_factory=dict)
    match_expressions: Selector = ()


def slim_selector(selector: WireLabelSelector | None) -> Selector | None:
    if selector is None:
        return None
    return selector_from_labels(selector.match_labels) + selector.match_expressions


class _SelectsPods(Wire):
    topology_key: str = ""
    label_selector: WireLabelSelector | None = None
    match_label_keys: tuple[str, ...] = ()

    def selector(
        self, own_labels: Mapping[str, str], mismatch_keys: tuple[str, ...] = ()
    ) -> Selector | None:
        """Return the label selector, with `matchLabelKeys` and `mismatchLabelKeys` merged in."""
        selector = slim_selector(self.label_selector)
        if selector is None:
            return None
        for operator, keys in (("In", self.match_label_keys), ("NotIn", mismatch_keys)):
            present = (key for key in keys if key in own_labels)
            selector += tuple(Requirement(key, operator, (own_labels[key],)) for key in present)
        return selector


class WirePodAffinityTerm(_SelectsPods):
    mismatch_label_keys: tuple[str, ...] = ()
    namespaces: tuple[str, ...] = ()
    namespace_selector: WireLabelSelector | None = None

    def slim(self, own_labels: Mapping[str, str]) -> PodAffinityTerm:
        selector = self.selector(own_labels, self.mismatch_label_keys)
        of_namespaces = slim_selector(self.namespace_selector)
        return PodAffinityTerm(self.topology_key, selector, self.namespaces, of_namespaces)


class WireSpreadConstraint(_SelectsPods):
    max_skew: int = 0
    min_domains: int = 1
    when_unsatisfiable: str = "DoNotSchedule"
    node_affinity_policy: str = "Honor"
    node_taints_policy: str = "Ignore"

    def slim(self, own_labels: Mapping[str, str]) -> SpreadConstraint:
        return SpreadConstraint(
            self.topology_key,
            self.selector(own_labels),
            self.max_skew,
            self.min_domains,
            honors_node_affinity=self.node_affinity_policy == "Honor",
            honors_taints=self.node_taints_policy == "Honor",
        )


class _Preference(Wire):
    weight: int = 0
    preference: NodeSelectorTerm = NodeSelectorTerm()


class _NodeAffinity(Wire):
    required: WireNodeSelector | None = field(default=None, name=_REQUIRED)
    preferred: tuple[_Preference, ...] = field(default=(), name=_PREFERRED)

    def preferences(self) -> tuple[Selector, ...]:
        """Return the preferred terms, the heaviest first."""
        by_weight = sorted(self.preferred, key=lambda term: -term.weight)
        return tuple(term.preference.match_expressions for term in by_weight)


class _PodAffinity(Wire):
    required: tuple[WirePodAffinityTerm, ...] = field(default=(), name=_REQUIRED)


class WireAffinity(Wire):
    node_affinity: _NodeAffinity = field(default_factory=_NodeAffinity)
    pod_affinity: _PodAffinity = field(default_factory=_PodAffinity)
    pod_anti_affinity: _PodAffinity = field(default_factory=_PodAffinity)
