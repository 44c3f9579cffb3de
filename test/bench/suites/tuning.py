"""tune(gradient_boosting) against gradient_boosting's defaults."""

import report
from context import Context


def run(context: Context) -> None:
    rows = []
    for data in context.data_sets() if context.database else ():
        if data.tabular and context.wants(data, "tune"):
            default = context.fit("ens_fit", data, "'gradient_boosting'")
            tuned = context.fit("ens_fit", data, "'tune(gradient_boosting)'")
            rows.append(report.Comparison("tune", str(data), "defaults", tuned, default))
    report.comparisons("Tuned boosting against its defaults", rows, by_loss=True)
    print(f"\nTuning wins on {sum(row.loss_ratio < 1 for row in rows)} of {len(rows)}.")
