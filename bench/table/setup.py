"""What a row is given, and how it ends without figures."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Figures = dict[str, Any]

BENCH = Path(__file__).resolve().parent.parent


class Failure(Exception):
    """A check failed, or something that the row needs did not work."""


class Skipped(Exception):
    """The row cannot be measured on this machine."""


def require(condition: bool, problem: str) -> None:
    if not condition:
        raise Failure(problem)


@dataclass(frozen=True)
class Setup:
    build: Path
    scale: float
    settings: dict[str, str] = field(default_factory=dict)  # Replace those of slurm.conf.
    keep: Path | None = None
    on_postgres: bool = False

    def scaled(self, full: int, least: int = 1) -> int:
        return max(least, round(full * self.scale))

    def built(self, name: str) -> Path:
        path = self.build / name
        require(path.exists(), f"there is no {path}; run scripts/build --tests")
        return path
