"""The answer of `fit --clusters`: where the job can start first."""

from nodecensus.discovery.causes.codes import Starts
from nodecensus.views.clusters import ClusterAnswers
from nodecensus.views.document import Table
from nodecensus.views.fit import FitDocument
from nodecensus.views.why import WHETHER_WAITING_HELPS

_SOONEST_FIRST: tuple[Starts, ...] = (
    *("now", "after-preemption", "after-scale-up", "later", "after-repair", "unknown", "never"),
)


def soonest(answers: ClusterAnswers[FitDocument]) -> str | None:
    """Return the cluster in which the job starts first, or None if it may start in none."""

    def rank(name: str) -> tuple[bool, int]:
        fit = answers.documents[name]
        return fit.placed < fit.requested, _SOONEST_FIRST.index(fit.starts)

    best = min(answers.documents, key=rank)
    falls_short, _ = rank(best)
    return None if falls_short and answers.documents[best].starts in ("unknown", "never") else best


def soonest_headline(answers: ClusterAnswers[FitDocument]) -> str:
    if (name := soonest(answers)) is None:
        is_sure = not answers.errors and all(
            fit.starts == "never" for fit in answers.documents.values()
        )
        return (
            "It can't start in any of them." if is_sure else "We can't tell where it would start."
        )
    of_those = "Of those that could be read, it" if answers.errors else "It"
    fit = answers.documents[name]
    outlook = WHETHER_WAITING_HELPS[fit.starts] if fit.verdict != "unknown" else fit.summary
    return f"{of_those} can start soonest in {name}. {outlook}"


def fit_row(fit: FitDocument) -> Table:
    row = fit.verdict, fit.placed, fit.requested, fit.starts, fit.summary
    return Table(["VERDICT", "PLACED", "REQUESTED", "STARTS", "SUMMARY"], [row])
