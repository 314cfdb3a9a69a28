"""The changes that operators make to a pod template. Each returns a copy.

The small init containers of PyTorchJob's and Ray's workers are left out. Kueue doesn't charge for
them, and they count only for a worker that asks for less than 200m of CPU or 256Mi of memory.
"""

from msgspec.structs import replace

from nodecensus.discovery.kube.pod_requests import Container, Port
from nodecensus.discovery.workloads.roles import Template


def with_port(template: Template, port: Port, container_name: str | None = None) -> Template:
    """Add a port to the named container, or else the first, unless it has one of that name.

    With `hostNetwork` the port is the node's, so two such pods can't share a node.
    """
    containers = list(template.spec.containers)
    index = next((n for n, each in enumerate(containers) if each.name == container_name), 0)
    if not containers or any(own.name == port.name for own in containers[index].ports):
        return template
    containers[index] = replace(containers[index], ports=(*containers[index].ports, port))
    return replace(template, spec=replace(template.spec, containers=containers))


def with_container(template: Template, container: Container) -> Template:
    containers = [*template.spec.containers, container]
    return replace(template, spec=replace(template.spec, containers=containers))
