"""What the jobs themselves say that they did."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Entry:
    event: str  # start or end, of a script; or task, for the start of one under srun.
    name: str
    index: int
    job_id: int
    attempt: int
    node: str
    step_pid: int
    time: float
    code: int


class Ledger:
    def __init__(self, path: Path) -> None:
        path.touch()
        path.chmod(0o666)
        self._path, self._offset = path, 0
        self._entries: list[Entry] = []

    def entries(self) -> list[Entry]:
        with self._path.open("rb") as file:
            file.seek(self._offset)
            *lines, _ = file.read().split(b"\n")
        for line in lines:
            self._offset += len(line) + 1
            event, name, index, job_id, attempt, node, pid, time, code = line.decode().split()
            self._entries.append(
                Entry(event, name, int(index), int(job_id), int(attempt), node, int(pid), float(time), int(code)))
        return self._entries

    def find(self, event: str, name: str) -> Entry | None:
        return next((entry for entry in self.entries() if entry.name == name and entry.event == event), None)
