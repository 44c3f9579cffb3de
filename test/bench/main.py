"""Our SQL beside the peers. A speedup above 1 and a loss ratio below 1 are in our favour.

Our time is the whole statement, scan included. A peer's is its fit or prediction alone, from
memory, with the same threads. Start this through test/scripts/bench or "make bench".
"""

import argparse
import importlib
import os
import sys
from pathlib import Path

from context import Context
from database import Database
from datasets import catalog
from peers import Peers

SUITES = {
    path.stem: importlib.import_module(f"suites.{path.stem}")
    for path in sorted(Path(__file__).with_name("suites").glob("*.py"))
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", choices=SUITES, help="default: all")
    add("--data", type=Path, action="append", default=[], help="a folder with a catalog.json")
    add("--learners", default="*", help="names or patterns, such as '*_nb,svm'")
    add("--sets", default="*", help="names or patterns, such as 'adult,narrow,*_30000'")
    add("--threads", type=int, default=min(len(os.sched_getaffinity(0)), 8))
    add("--peer-cache", type=Path, help="keep the peers' results in this file, and reuse them")
    add("--peers-only", action="store_true", help="leave our side out, as when filling the cache")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    context = Context(
        database=None if arguments.peers_only else Database(arguments.threads),
        peers=Peers(arguments.threads, arguments.peer_cache),
        real=[data for folder in arguments.data for data in catalog(folder)],
        learners=arguments.learners.split(","),
        sets=arguments.sets.split(","),
    )
    for name in arguments.suites or SUITES:
        SUITES[name].run(context)
    if context.database and context.database.failures:
        sys.exit(f"{context.database.failures} of our statements failed")


if __name__ == "__main__":
    main()
