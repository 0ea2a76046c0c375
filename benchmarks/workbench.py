"""The projects that cases work on. Each is generated once, and built at most once a command."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path

from benchmarks import generators
from benchmarks.figures import SkippedError, require
from benchmarks.processes import Cost, run_python
from benchmarks.projects import cached, copy_asv_history


@dataclass
class Project:
    """A scratch copy of a project, with the cost of each thing that is done to it only once."""

    folder: Path

    @property
    def site(self) -> Path:
        return self.folder / "site/html"

    def benchbook(self, *arguments: str) -> Cost:
        return run_python(self.folder, "-m", "benchbook", *arguments)

    def warm(self) -> None:
        """Otherwise whichever tool went first would wait for the disk, and the other not."""
        for path in self.folder.glob("results/**/*.json"):
            path.read_bytes()

    @cached_property
    def ingested(self) -> Cost:
        self.warm()
        return self.benchbook("ingest")

    @cached_property
    def built(self) -> Cost:
        self.warm()
        return self.benchbook("build")

    @cached_property
    def published(self) -> Cost:
        require("asv")
        self.warm()
        return run_python(self.folder, "-m", "asv", "publish", "--no-pull")


@dataclass
class Workbench:
    cache: Path
    scratch: Path
    scale: float
    openblas_folder: Path | None

    def warm_up(self) -> None:
        """Have both tools compile their bytecode, so that no case pays for it."""
        project = self._generated("warm-up", generators.write_django, 8)
        project.benchbook("build")
        if find_spec("asv"):
            run_python(project.folder, "-m", "asv", "publish", "--no-pull")

    @cached_property
    def django(self) -> Project:
        return self._generated(
            "django", generators.write_django, self._runs(generators.DJANGO_RUNS)
        )

    @cached_property
    def wide(self) -> Project:
        """Ingested and then built, so that each has a cost of its own."""
        return self._wide(self._runs(generators.WIDE_RUNS))

    @cached_property
    def tenfold(self) -> Project:
        return self._wide(10 * self._runs(generators.WIDE_RUNS))

    @cached_property
    def openblas(self) -> Project:
        if self.openblas_folder is None:
            raise SkippedError("give --openblas DIR, a copy of OpenMathLib/BLAS-Benchmarks")
        write = partial(copy_asv_history, self.openblas_folder)
        return Project(cached(self.scratch / "openblas", write))

    def _runs(self, full: int) -> int:
        return max(1, round(full * self.scale))

    def _wide(self, runs: int) -> Project:
        project = self._generated("wide", generators.write_wide, runs)
        _ = project.ingested, project.built
        return project

    def _generated(self, name: str, write: Callable[[Path, int], None], runs: int) -> Project:
        original = cached(self.cache / f"{name}-{runs}", lambda folder: write(folder, runs))
        # Links, since the largest is over a gigabyte and no case writes into an input file.
        copy = shutil.copytree(original, self.scratch / original.name, copy_function=os.link)
        return Project(copy)
