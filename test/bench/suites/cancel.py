"""Every learner should stop within 200 ms of a timeout, whatever stage it falls in."""

import math
import time
from contextlib import suppress

import psycopg

import report
from context import Context
from database import Database
from datasets import synthetic

SETS = [synthetic("mixed", 1_000_000), synthetic("multiclass", 200_000)]
TIMEOUTS_MS = [100, 300, 500, 750, 1100, 1600, 2400, 4000]
TAKE_ONE_MODEL = {"bag", "calibrate", "threshold", "tune"}
META_MODELS = {"greedy", "linear_pool"}


def recipe_using(learner: str) -> str:
    if learner in META_MODELS:
        return f"stack(gaussian_nb, bernoulli_nb, passthrough=true, meta={learner})"
    return f"{learner}(gradient_boosting)" if learner in TAKE_ONE_MODEL else learner


def overrun_ms(database: Database, table: str, recipe: str, timeout_ms: int) -> float:
    """Negative if the fit ends first."""
    database.run(f"SET statement_timeout = {timeout_ms}")
    start = time.perf_counter()
    with suppress(psycopg.errors.QueryCanceled):
        database.run("SELECT length(ens_fit(%s::regclass, 'y', %s))", table, recipe)
    elapsed = time.perf_counter() - start
    database.run("RESET statement_timeout")
    return 1e3 * elapsed - timeout_ms


def run(context: Context) -> None:
    if not (database := context.database):
        return
    learners = database.value("SELECT array_agg(DISTINCT learner) FROM ens_learners()")
    rows = []
    for data in SETS:
        for learner in (name for name in learners if context.wants(data, name)):
            table, overruns = database.table(data, "train"), []
            for timeout_ms in TIMEOUTS_MS:
                if (late := overrun_ms(database, table, recipe_using(learner), timeout_ms)) < 0:
                    break
                overruns.append(late)
            report.progress(f"timeouts of {learner} on {data}")
            rows.append((learner, str(data), max(overruns, default=math.nan), len(overruns)))
    if rows:
        rows.sort(key=lambda row: report.worst_first(row[2]))
        report.table(
            "Time from a timeout to its error", ["what", "data", "worst ms", "stops"], rows
        )
