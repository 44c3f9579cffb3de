"""ens_auto_fit against the recorded runs of AutoGluon. BENCH_SECONDS sets its limit."""

import os
from statistics import median

import report
from context import Context
from datasets import reference

SECONDS = float(os.environ.get("BENCH_SECONDS", "30"))
AUTOGLUON = ("autogluon_best", "autogluon_default")


def run(context: Context) -> None:
    lines = []
    for data in context.real if context.database else ():
        peers = reference(data)
        if not context.wants(data, "auto") or not peers.keys() >= set(AUTOGLUON):
            continue
        report.progress(f"auto on {data}")
        ours = context.fit("ens_auto_fit", data, f"time_limit => '{SECONDS} s'")
        theirs = min(peers[name]["test_loss"] for name in AUTOGLUON)
        scoring = context.database.scoring_microseconds(data)
        speedup = peers["autogluon_default"]["scoring_us_per_row"] / scoring
        lines.append(
            (str(data), ours.loss / theirs, ours.loss, theirs, ours.seconds, scoring, speedup)
        )
    if not lines:
        return

    lines.sort(key=lambda line: report.worst_first(line[1]))
    header = ["data", "loss ratio", "our loss", "AutoGluon", "fit s", "µs/row", "scoring speedup"]
    report.table(f"ens_auto_fit in {SECONDS:g} s against AutoGluon in 120 s", header, lines)
    ratios = [line[1] for line in lines]
    print(f"\nA lower loss on {sum(r < 1 for r in ratios)} of {len(lines)}.")
    print(f"Median ratio {median(ratios):.4f}.")
    print(f"Scoring {report.mean(line[-1] for line in lines):.1f}x faster, as a geometric mean.")
