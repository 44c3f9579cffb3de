"""Run a peer's job at its best, or recall its result. oneDAL runs this file as a program."""

import json
import os
import pickle
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from datasets import Dataset
from measure import Result


class Peers:
    def __init__(self, threads: int, cache: Path | None) -> None:
        self.threads = threads
        self.cache = cache
        self.known = json.loads(cache.read_text()) if cache and cache.exists() else {}

    def run(self, job: str, peer: str, data: Dataset, *extra: Any, threads: int = 0) -> Result:
        """`job` names a function in peer_jobs."""
        threads = threads or self.threads
        key = " ".join(map(str, (job, peer, data, data.test_rows, threads, *extra)))
        if key not in self.known:
            runner = run_in_onedal if peer == "onedal" else run_here
            self.known[key] = runner(job, peer, data, threads, *extra)
            if self.cache:
                self.cache.write_text(json.dumps(self.known, indent=1))
        return Result(*self.known[key])


def run_here(job: str, peer: str, data: Dataset, threads: int, *extra: Any) -> Result:
    import peer_jobs  # late, so that oneDAL can patch scikit-learn first

    def attempt(count: int) -> Result:
        if peer == "onedal":
            sys.modules["daal4py"].daalinit(count)
        with threadpool_limits(count), warnings.catch_warnings(action="ignore"):
            return getattr(peer_jobs, job)(peer, data, count, *extra)

    result = attempt(threads)
    # Threads can cost a short job more than they gain, so the peer may leave them unused.
    return min(result, attempt(1)) if threads > 1 and result.seconds < 2 else result


def run_in_onedal(*arguments: Any) -> Result:
    """oneDAL needs an older scikit-learn, and so an interpreter of its own."""
    command = [os.environ["BENCH_ONEDAL_PYTHON"], __file__]
    output = subprocess.check_output(command, input=pickle.dumps(arguments))
    return Result(*json.loads(output.splitlines()[-1]))


if __name__ == "__main__":
    from sklearnex import patch_sklearn

    patch_sklearn(verbose=False)
    print(json.dumps(run_here(*pickle.load(sys.stdin.buffer))))
