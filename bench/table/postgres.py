"""A PostgreSQL server for one row, with Debian's settings: it syncs every commit."""

import os
import pwd
import subprocess
from contextlib import suppress
from pathlib import Path

from .setup import Skipped, require


class Postgres:
    def __init__(self, folder: Path) -> None:
        servers = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"))
        if not servers:
            raise Skipped("it needs PostgreSQL")
        self.programs = servers[-1].parent
        self.folder = folder
        self.uri = f"postgresql://postgres@/postgres?host={folder}"
        self.owner = pwd.getpwnam("nobody").pw_uid if os.geteuid() == 0 else None  # It refuses to run as root.

    def run(self, program: str, *arguments: str) -> None:
        done = subprocess.run([self.programs / program, "-D", self.folder / "data", *arguments], cwd="/", text=True,
                              user=self.owner, capture_output=True, check=False)
        require(done.returncode == 0, f"{program} exited with {done.returncode}: {done.stderr.strip()}")

    def start(self) -> None:
        self.folder.mkdir()
        if self.owner is not None:
            os.chown(self.folder, self.owner, -1)
        self.run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        self.run("pg_ctl", "-w", "-l", str(self.folder / "log"), "-o", f"-h '' -k {self.folder}", "start")

    def table_bytes(self) -> int:
        """Of the database `postgres`, whose number is always 5."""
        total = 0
        for path in (self.folder / "data" / "base" / "5").iterdir():
            with suppress(FileNotFoundError):
                total += path.stat().st_blocks * 512
        return total

    def stop(self) -> None:
        if (self.folder / "data" / "postmaster.pid").exists():
            self.run("pg_ctl", "-w", "-m", "immediate", "stop")
