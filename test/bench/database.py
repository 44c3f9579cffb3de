"""Our side: load tables, and time whole statements on the server that the PG* variables name."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg

from datasets import TIME_TYPES, Dataset, rows
from measure import MISSING, Result, best_seconds, process_megabytes, seconds
from recipes import Recipe

MODEL = "(SELECT model FROM models)"  # the one fitted last
SCORED_ROWS = 5000


def fit_cost(table: str, recipe: str, threads: int) -> tuple[float, float]:
    """Seconds and megabytes, in a new process, since its peak cannot be reset. Linux only."""
    with psycopg.connect(autocommit=True) as connection:
        connection.execute(f"SET ensemble.threads = {threads}; SET ensemble.max_memory = '8GB'")
        fit = f"SELECT length(ens_fit('ensemble_bench.{table}', 'y', %s))"
        taken = seconds(lambda: connection.execute(fit, [recipe]))
        status = connection.execute("SELECT pg_read_file('/proc/self/status', 0, 65536)").fetchone()
    size = process_megabytes(status[0])
    return taken, size["VmHWM"] - size["RssFile"] - size["RssShmem"]


class Database:
    def __init__(self, threads: int) -> None:
        self.failures = 0
        self.connection = psycopg.connect(autocommit=True, prepare_threshold=None)
        self.run("CREATE EXTENSION IF NOT EXISTS ensemble")
        self.run(f"SET ensemble.threads = {threads}")
        self.run("CREATE SCHEMA IF NOT EXISTS ensemble_bench")
        self.run("SET search_path = ensemble_bench, public")
        # A fit is timed with storing its model, but the peers neither compress nor log theirs.
        self.run("CREATE UNLOGGED TABLE IF NOT EXISTS ensemble_bench.models (model bytea)")
        self.run("ALTER TABLE models ALTER model SET STORAGE EXTERNAL")

    def run(self, statement: str, *parameters: Any) -> psycopg.Cursor:
        return self.connection.execute(statement, parameters or None)

    def value(self, statement: str, *parameters: Any) -> Any:
        return self.run(statement, *parameters).fetchone()[0]

    @contextmanager
    def one_core(self) -> Iterator[None]:
        self.run("SET max_parallel_workers_per_gather = 0")
        yield
        self.run("RESET max_parallel_workers_per_gather")

    def table(self, data: Dataset, part: str) -> str:
        """The table's name. It is loaded on first use, and kept for later runs on this server."""
        name = f"{data.name}_{part}_{len(rows(data, part))}"
        if self.value("SELECT to_regclass(%s)", f"ensemble_bench.{name}") is None:
            columns = ", ".join(f'"{c}" {sql_type}' for c, sql_type in data.columns.items())
            with self.connection.transaction():
                self.run(f"CREATE UNLOGGED TABLE {name} ({columns})")
                self.copy_in(name, data, part)
            self.run(f"VACUUM (FREEZE, ANALYZE) {name}")
        return name

    def copy_in(self, name: str, data: Dataset, part: str) -> None:
        frame = rows(data, part)
        # Synthetic rows go in binary, since printing a million rows of floats is slow.
        form = "text" if data.folder else "binary"
        with self.connection.cursor().copy(f"COPY {name} FROM STDIN (FORMAT {form})") as copy:
            if form == "binary":
                copy.set_types(list(data.columns.values()))
            for start in range(0, len(frame), 10_000):
                block = frame[start : start + 10_000][list(data.columns)]
                for row in block.astype(object).where(block.notna(), None).to_numpy().tolist():
                    copy.write_row(row)

    def copy_out_seconds(self, data: Dataset) -> float:
        """The least that a peer pays for its rows: a binary COPY that nothing parses."""
        statement = f"COPY ensemble_bench.{self.table(data, 'train')} TO STDOUT (FORMAT binary)"
        command = ["psql", "-Xq", "-o", os.devnull, "-c", r"\timing on", *["-c", statement] * 3]
        output = subprocess.check_output(command, text=True, env=os.environ | {"LC_ALL": "C"})
        return min(map(float, re.findall(r"Time: ([\d.]+) ms", output))) / 1e3

    def fit(self, function: str, data: Dataset, arguments: str = "", metric: str = "") -> Result:
        """Time one fitting function. An error is reported and counted, and the run goes on."""
        train, test = self.table(data, "train"), self.table(data, "test")
        task = "regression" if data.regression else "classification"
        given = filter(None, (f"'{train}'", f"'{data.label}'", arguments, f"task => '{task}'"))
        call = f"{function}({', '.join(given)})"
        try:
            self.run("TRUNCATE models; INSERT INTO models VALUES (NULL)")
            taken = best_seconds(lambda: self.run(f"UPDATE models SET model = {call}"))
            loss = self.value(f"SELECT ens_score({MODEL}, '{test}', '{metric or data.metric}')")
        except psycopg.Error as error:
            if self.connection.broken:
                raise
            print(f"{call}: {error}", file=sys.stderr)
            self.failures += 1
            return MISSING
        return Result(taken, loss)

    def scoring_microseconds(self, data: Dataset) -> float:
        """For a test row, by the model fitted last, on one core."""
        count = min(len(rows(data, "test")), SCORED_ROWS)
        function = "ens_predict_value" if data.regression else "ens_predict"
        source = f"(SELECT * FROM {self.table(data, 'test')} LIMIT {count})"
        query = f"SELECT count({function}({MODEL}, t)) FROM {source} t"
        with self.one_core():
            return best_seconds(lambda: self.run(query)) * 1e6 / count

    def fit_recipe(self, recipe: Recipe, data: Dataset) -> Result:
        """Without dates, which the peers cannot read."""
        dates = data.features(*TIME_TYPES)
        exclude = f", exclude => ARRAY{dates}" if dates else ""
        return self.fit("ens_fit", data, f"'{recipe}'{exclude}")
