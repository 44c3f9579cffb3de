"""The default blend and stack, on all columns, against LightGBM's defaults."""

import math

import report
from context import Context
from database import MODEL
from datasets import Dataset, reference


def best_member_loss(context: Context, data: Dataset) -> float:
    members = f"ens_members({MODEL}, '{context.database.table(data, 'test')}')"
    return context.database.value(f"SELECT min(score) FROM {members} WHERE level = 1")


def run(context: Context) -> None:
    rows = []
    for data in context.data_sets():
        lightgbm = reference(data).get("lightgbm", {}).get("test_loss")
        if lightgbm is None:
            if not data.tabular:
                continue
            lightgbm = context.peers.run("lightgbm_defaults", "lightgbm", data).loss
        report.progress(f"defaults on {data}")
        blend = context.fit("ens_blend_fit", data)
        stack = context.fit("ens_stack_fit", data)
        member = math.nan if math.isnan(stack.loss) else best_member_loss(context, data)
        ratios = (stack.loss / lightgbm, blend.loss / lightgbm, stack.loss / member)
        times = (blend.seconds / stack.seconds, blend.seconds, stack.seconds)
        rows.append((str(data), *ratios, *times, lightgbm))
    if not rows:
        return

    rows.sort(key=lambda row: report.worst_first(row[1]))
    columns = list(zip(*rows, strict=True))[1:]
    header = ["data", "stack/LightGBM", "blend/LightGBM", "stack/best member", "blend s/stack s"]
    header += ["blend s", "stack s", "LightGBM loss"]
    means = ("geometric mean", *map(report.mean, columns[:-1]), "")
    report.table("Defaults: ratios of test loss, and times", header, [*rows, means])
    wins, close = sum(r < 1 for r in columns[0]), sum(r <= 1.01 for r in columns[2])
    print(f"\nThe stack beats LightGBM on {wins} of {len(rows)}.")
    print(f"It is within 1% of its best member, or better, on {close} of {len(rows)}.")
