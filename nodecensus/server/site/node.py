"""The page of one node."""

from http import HTTPStatus

from nodecensus.server.site.page import Page, Visit
from nodecensus.views.node_details import NodeDetails, node_details


class NodePage(Page, frozen=True, kw_only=True):
    path, template, simulates = "/nodes/{name:path}", "node.html", True
    status_of_a_mistake = HTTPStatus.NOT_FOUND

    name: str = ""

    def view(self, visit: Visit) -> NodeDetails:
        return node_details(visit.snapshot, self.name, visit.context)
