"""`GET /` serves the page, and `POST /` answers its "Will my job fit?" form."""

from dataclasses import dataclass
from functools import partial
from http import HTTPStatus

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from nodecensus.discovery.accelerators.addable import AddableDevices
from nodecensus.discovery.accelerators.device_filter import DeviceFilter
from nodecensus.discovery.reports.startable import POD_SIZES
from nodecensus.discovery.snapshot import Snapshot, headroom_of
from nodecensus.errors import InputError
from nodecensus.server.answers import Answers
from nodecensus.server.api import answer
from nodecensus.server.backlog import Backlog, LastPending
from nodecensus.server.page.rendering import HEADERS, render
from nodecensus.server.replies import Failure, Reply, failure, response_to
from nodecensus.server.requests import TooLargeError, address_of, body_of, pairs_in, parameters_as
from nodecensus.views.document import Age, Table, fields_of
from nodecensus.views.fit import fit_headlines, placements_table, rejections_table, workloads_table
from nodecensus.views.fleet_map import Fleet, fleet_of
from nodecensus.views.job_questions import FitQuestion
from nodecensus.views.pending import pending_table
from nodecensus.views.questions import RequestContext

_SYNTHETIC_POD_FIELDS = ("family", "kind", "min-memory", "count", "replicas", "cpu", "memory")


class _Query(msgspec.Struct, frozen=True):
    # The node label to group by. The default is the zone, if the nodes are in several zones.
    group: str | None = None


@dataclass(frozen=True)
class _Overview(Fleet):
    warnings: tuple[str, ...]
    stale_seconds: float
    waiting: Table | None  # None if it is unknown, or not worked out yet.
    waiting_age: Age | None  # Set only if the cluster has changed since `waiting` was computed.
    knows_usage: bool
    can_add: tuple[AddableDevices, ...]
    shows_names: bool


def page_route(answers: Answers, backlog: Backlog, is_saved: bool) -> Route:
    page = partial(render, "page.html", is_saved=is_saved, sizes=POD_SIZES)

    def overview(
        query: _Query, pending: LastPending | None, snapshot: Snapshot, context: RequestContext
    ) -> Reply:
        return page(overview=_overview(query, pending, snapshot, context), problem=None)

    async def endpoint(request: Request) -> Response:
        query = parameters_as(_Query, pairs_in(request.scope["query_string"]))
        if request.method == "POST":
            reply = await _judge_form(answers, request)
            if reply.media_type != "text/html":
                reply = render("verdict.html", reply.status, problem=_error_in(reply))
        else:
            pending = await backlog.last()
            key, work = (query, pending and pending.taken_at), partial(overview, query, pending)
            reply = await answers.report(address_of(request), key, work, shows_ages=True)
            if reply.status != HTTPStatus.OK:
                reply = page(status=reply.status, overview=None, problem=_error_in(reply))
        return response_to(request, reply, HEADERS)

    return Route("/", endpoint, methods=["GET", "POST"])


def _overview(
    query: _Query, pending: LastPending | None, snapshot: Snapshot, context: RequestContext
) -> _Overview:
    return _Overview(
        **fields_of(fleet_of(snapshot, query.group)),
        warnings=snapshot.warnings,
        stale_seconds=snapshot.stale_seconds,
        waiting=pending_table(pending.document, snapshot.time) if pending else None,
        waiting_age=Age(pending.age_seconds) if pending and pending.age_seconds else None,
        knows_usage=snapshot.usage is not None,
        can_add=headroom_of(snapshot, DeviceFilter()),
        shows_names=context.shows_names,
    )


async def _judge_form(answers: Answers, request: Request) -> Reply:
    try:
        body = await body_of(request)
    except TooLargeError as error:
        return failure(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, error)
    except InputError as error:
        return failure(HTTPStatus.BAD_REQUEST, error)
    return await answers.simulation(address_of(request), partial(_verdict, body))


def _verdict(form: bytes, snapshot: Snapshot, context: RequestContext) -> Reply:
    filled = {name: value for name, value in pairs_in(form) if value.strip()}
    manifest = filled.pop("manifest", None)
    if manifest:
        filled = {
            name: value for name, value in filled.items() if name not in _SYNTHETIC_POD_FIELDS
        }
    elif "family" not in filled:
        raise InputError("choose a family, or paste a manifest")
    elif any(
        filled["family"] in node.accelerators and not node.accelerators[filled["family"]].family
        for node in snapshot.nodes.values()
    ):
        # The form lists a model that has no family among the families.
        filled["model"] = filled.pop("family")
    question = parameters_as(FitQuestion, [(name, value.strip()) for name, value in filled.items()])
    document = answer(question, manifest.encode() if manifest else None, snapshot, context)
    tables = (
        workloads_table(document),
        placements_table(document),
        rejections_table(document, wide=False),
    )
    headlines = list(fit_headlines(document))
    return render("verdict.html", problem=None, fit=document, headlines=headlines, tables=tables)


def _error_in(reply: Reply) -> str:
    return msgspec.json.decode(reply.body, type=Failure).error
