"""Samples, and the table, JSON and chart that are made of them."""

import json
import os
import platform
import statistics
from collections import defaultdict
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from nodecensus.terminal import remark, table

US = "nodecensus"
COMPUTING = "with valueFrom"
_CHART_COLOURS = {US: "#1a7f37", COMPUTING: "#4ac26b", "Go peer": "#0969da", "kopf": "#8c959f"}


@dataclass
class Measure:
    name: str
    unit: str
    targets: dict[str, float]  # The highest ratio of the first subject to each other one.
    samples: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def add(self, subject: str, *values: float) -> None:
        self.samples[subject] += values

    def medians(self) -> dict[str, float]:
        return {subject: statistics.median(values) for subject, values in self.samples.items()}

    def ratios(self) -> dict[str, float]:
        (_, first), *others = self.medians().items()
        return {subject: first / median for subject, median in others if median}


class Report:
    def __init__(self, size: dict[str, int]) -> None:
        self._size, self._measures = size, dict[str, Measure]()

    def measure(self, name: str, unit: str, targets: dict[str, float] | None = None) -> Measure:
        if name not in self._measures:
            remark(f"measuring: {name}")
        return self._measures.setdefault(name, Measure(name, unit, targets or {}))

    def lines(self) -> list[str]:
        rows = []
        for measure in self._measures.values():
            for number, (subject, median) in enumerate(measure.medians().items()):
                ratio, target = measure.ratios().get(subject), measure.targets.get(subject)
                values = measure.samples[subject]
                rows.append(
                    (
                        "" if number else f"{measure.name}, {measure.unit}",
                        subject,
                        _figure(median),
                        f"{_figure(min(values))} to {_figure(max(values))}" if values[1:] else "",
                        "" if ratio is None else f"{ratio:.2g}" if ratio < 1 else f"{ratio:.2f}",
                        f"{target:g} {'met' if ratio <= target else 'MISSED'}"
                        if target and ratio
                        else "",
                    )
                )
        return table(["MEASURE", "SUBJECT", "MEDIAN", "SPREAD", "FIRST/THIS", "AT MOST"], rows)

    def write(self, folder: Path) -> None:
        machine = (
            f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"
        )
        measures = [
            vars(measure) | {"medians": measure.medians(), "ratios": measure.ratios()}
            for measure in self._measures.values()
        ]
        folder.mkdir(parents=True, exist_ok=True)
        results = {"machine": machine, "size": self._size, "measures": measures}
        (folder / "results.json").write_text(json.dumps(results, indent=1) + "\n")
        (folder / "peers.svg").write_text(self._chart())

    def _chart(self) -> str:
        shapes, y = [], 12
        for measure in self._measures.values():
            if "Go peer" not in (medians := measure.medians()):
                continue
            title = escape(f"{measure.name}, {measure.unit}")
            shapes.append(f'<text x="16" y="{y + 16}" font-weight="bold">{title}</text>')
            y += 24
            for subject, median in medians.items():
                width, colour = 440 * median / max(medians.values()), _CHART_COLOURS[subject]
                shapes += (
                    f'<text x="16" y="{y + 12}">{subject}</text>',
                    f'<rect x="110" y="{y}" width="{width:.0f}" height="15" fill="{colour}"/>',
                    f'<text x="{116 + width:.0f}" y="{y + 12}">{_figure(median)}</text>',
                )
                y += 19
            y += 8
        frame = f'width="620" height="{y + 4}" font-family="sans-serif" font-size="13"'
        paper = '<rect width="100%" height="100%" fill="white"/>'
        return "\n".join(
            (f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', paper, *shapes, "</svg>\n")
        )


def _figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
