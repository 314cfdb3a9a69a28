"""The routes under `/api/v1/`."""

from functools import partial

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from nodecensus.discovery.kube.selector import parse_selector
from nodecensus.discovery.snapshot import Snapshot, on_nodes
from nodecensus.errors import ClusterError
from nodecensus.server.answers import Answers, refusal
from nodecensus.server.replies import Reply, reply_of, response_to
from nodecensus.server.requests import address_of, body_of, pairs_in, parameters_as, with_manifests
from nodecensus.server.turns import BusyError
from nodecensus.views.document import Document
from nodecensus.views.fit import FitDocument
from nodecensus.views.questions import (
    MOST_PODS,
    FitQuestion,
    NodesQuestion,
    PendingQuestion,
    Question,
    RequestContext,
    SummaryQuestion,
    UsageQuestion,
)

QUESTIONS: tuple[type[Question[Document]], ...] = (
    NodesQuestion,
    SummaryQuestion,
    UsageQuestion,
    PendingQuestion,
    FitQuestion,
)


def api_routes(answers: Answers) -> list[Route]:
    async def endpoint(shape: type[Question[Document]], request: Request) -> Response:
        question = parameters_as(shape, pairs_in(request.scope["query_string"]))
        address = address_of(request)
        if isinstance(question, FitQuestion):
            body = await body_of(request) if request.method == "POST" else None
            reply = await answers.simulation(address, partial(_fit, question, body))
        elif isinstance(question, PendingQuestion):
            try:
                reply = (
                    await answers.diagnosis(address, question, partial(json_reply, question))
                ).reply
            except (BusyError, ClusterError) as error:
                reply = refusal(error)
        else:
            shows_ages = isinstance(question, UsageQuestion) and question.by == "pod"
            reply = await answers.report(
                address, question, partial(json_reply, question), shows_ages
            )
        return response_to(request, reply)

    return [
        Route(f"/api/v1/{shape.route}", partial(endpoint, shape), methods=methods_of(shape))
        for shape in QUESTIONS
    ]


def methods_of(shape: type[Question[Document]]) -> list[str]:
    return ["GET", "POST"] if shape is FitQuestion else ["GET"]


def fit_answer(
    question: FitQuestion, body: bytes | None, snapshot: Snapshot, context: RequestContext
) -> FitDocument:
    whole = question if body is None else with_manifests(question, body)
    whole.fit_request().check(MOST_PODS)
    return whole.answer(on_nodes(snapshot, parse_selector(whole.selector)), context)


def _fit(
    question: FitQuestion, body: bytes | None, snapshot: Snapshot, context: RequestContext
) -> Reply:
    return reply_of(msgspec.json.encode(fit_answer(question, body, snapshot, context)))


def json_reply(question: Question[Document], snapshot: Snapshot, context: RequestContext) -> Reply:
    selected = on_nodes(snapshot, parse_selector(question.selector))
    return reply_of(msgspec.json.encode(question.answer(selected, context)))
