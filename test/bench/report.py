"""Print comparisons as tables, the worst ratio first."""

import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from measure import Result


@dataclass
class Comparison:
    what: str
    data: str
    peer: str
    ours: Result
    theirs: Result

    def __post_init__(self) -> None:
        progress(f"{self.what} on {self.data} against {self.peer}")

    @property
    def speedup(self) -> float:
        return self.theirs.seconds / self.ours.seconds

    @property
    def loss_ratio(self) -> float:
        return (self.ours.loss + 1e-12) / (self.theirs.loss + 1e-12)


def progress(message: str) -> None:
    print(f"  {message}", file=sys.stderr)


def cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return "-" if math.isnan(value) else f"{value:.0f}" if value >= 1e4 else f"{value:.4g}"


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [list(header), *([cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print(f"\n{title}\n")
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip(), flush=True)


def mean(ratios: Iterable[float]) -> float:
    """Geometric, and NaN if any is missing, so that a failure cannot improve it."""
    return math.exp(fmean(map(math.log, ratios)))


def worst_first(badness: float) -> float:
    """A sort key that puts failures at the very top."""
    return -math.inf if math.isnan(badness) else -badness


def comparisons(title: str, rows: list[Comparison], by_loss: bool = False, unit: str = "s") -> None:
    """Every row, then each learner's geometric means against the fastest peer on each table."""
    if not rows:
        return
    rows = sorted(rows, key=lambda r: worst_first(r.loss_ratio if by_loss else -r.speedup))
    header = ["what", "data", "peer", "speedup", f"our {unit}", f"peer {unit}"]
    header += ["loss ratio", "our loss", "peer loss"]
    lines = []
    for r in rows:
        times = (r.speedup, r.ours.seconds, r.theirs.seconds)
        lines.append((r.what, r.data, r.peer, *times, r.loss_ratio, r.ours.loss, r.theirs.loss))
    table(title, header, lines)

    fastest: dict[str, dict[str, Comparison]] = {}
    for r in sorted(rows, key=lambda r: r.theirs.seconds):
        fastest.setdefault(r.what, {}).setdefault(r.data, r)
    means = [
        (what, len(group), mean(r.speedup for r in group), mean(r.loss_ratio for r in group))
        for what, group in ((what, list(by_data.values())) for what, by_data in fastest.items())
    ]
    means.sort(key=lambda row: worst_first(row[3] if by_loss else -row[2]))
    header = ["what", "tables", "speedup", "loss ratio"]
    table("Geometric means, against the fastest peer on each table", header, means)
