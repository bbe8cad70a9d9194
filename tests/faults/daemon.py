"""A server that the harness starts, signals and starts again."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

from .machines import Host, Word
from .waiting import Failure, until


def status_of(pid: int, field: str) -> str:
    """The first word of a line in /proc/PID/status, or nothing if the process is gone."""
    try:
        return Path(f"/proc/{pid}/status").read_text().split(f"\n{field}:")[1].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return ""


def living(field: str, value: int) -> list[int]:
    """The sandbox's processes whose status has that value."""
    pids = (int(name) for name in os.listdir("/proc") if name.isdigit())
    return [pid for pid in pids if status_of(pid, field) == str(value) and status_of(pid, "State") not in ("", "Z")]


class Daemon:
    def __init__(self, host: Host, words: list[Word], user: str = "root", with_children: bool = False) -> None:
        self.host, self.log = host, host.folder.with_suffix(".log")
        self._words, self._with_children = [*host.enter(user), *words], with_children
        self._process: subprocess.Popen[bytes] | None = None
        self._log_start = 0

    def start(self) -> None:
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            self._process = subprocess.Popen(self._words, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                             start_new_session=True)

    def said(self) -> str:
        """Its log since it last started."""
        with self.log.open("rb") as log:
            log.seek(self._log_start)
            return log.read().decode(errors="replace")

    def is_alive(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def require_alive(self) -> None:
        if self._process is not None and not self.is_alive():
            raise Failure(f"the server on {self.host.name} ended by itself, with status {self._process.returncode}")

    def pause(self) -> None:
        self.require_alive()
        self._send(signal.SIGSTOP)

    def resume(self) -> None:
        self._send(signal.SIGCONT)

    def kill(self) -> None:
        if self._with_children:
            self._send(signal.SIGSTOP)  # So that it forks no more, and none sees another die.
        pids = self._send(signal.SIGKILL)
        until(f"the server on {self.host.name} is dead",
              lambda: not self.is_alive() and not any(status_of(pid, "State") for pid in pids), pause=0.005)
        self._process = None

    def _send(self, number: signal.Signals) -> list[int]:
        if self._process is None or not self.is_alive():
            return []
        pid = self._process.pid
        children = living("PPid", pid) if self._with_children and number != signal.SIGSTOP else []
        os.kill(pid, number)
        if self._with_children and number == signal.SIGSTOP:
            children = living("PPid", pid)
        for child in children:
            with contextlib.suppress(ProcessLookupError):
                os.kill(child, number)
        return [pid, *children]
