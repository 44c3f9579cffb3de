"""What every suite is given: the two sides, the data, and the filters of the command line."""

from dataclasses import dataclass
from fnmatch import fnmatch

from database import Database
from datasets import SHAPES, Dataset, synthetic
from measure import MISSING, Result
from peers import Peers
from recipes import Recipe


@dataclass
class Context:
    database: Database | None  # None when only the peers run
    peers: Peers
    real: list[Dataset]
    learners: list[str]
    sets: list[str]

    def wants(self, data: Dataset, learner: str = "") -> bool:
        named = any(fnmatch(name, p) for p in self.sets for name in (data.name, str(data)))
        return named and (not learner or any(fnmatch(learner, p) for p in self.learners))

    def data_sets(self) -> list[Dataset]:
        """The real ones, or lacking those one synthetic table of each shape."""
        return [d for d in self.real or [synthetic(s, 5_000) for s in SHAPES] if self.wants(d)]

    def fit(self, function: str, data: Dataset, arguments: str = "", metric: str = "") -> Result:
        return self.database.fit(function, data, arguments, metric) if self.database else MISSING

    def fit_recipe(self, recipe: Recipe, data: Dataset) -> Result:
        return self.database.fit_recipe(recipe, data) if self.database else MISSING
