"""A PostgreSQL primary and its synchronous standby, on two hosts that swap roles."""

import shutil
from pathlib import Path

from .daemon import Daemon
from .machines import SUBNET, Disk, Host, command
from .waiting import Failure, until

USER = "bin"
SETTINGS = """
listen_addresses = '*'
unix_socket_directories = ''
shared_buffers = 16MB
min_wal_size = 2MB
max_wal_size = 32MB
wal_keep_size = 64MB
wal_recycle = off  # So that a full disk is soon felt.
wal_retrieve_retry_interval = 200ms
"""


def find_programs() -> Path | None:
    found = {float(path.parts[-3]): path.parent for path in Path("/usr/lib/postgresql").glob("*/bin/postgres")}
    return found[max(found)] if found else None


class Server(Daemon):
    def __init__(self, host: Host, programs: Path) -> None:
        self.disk = Disk(host.folder / "disk")
        shutil.chown(self.disk.path, USER)
        self.data, self._programs = self.disk.path / "data", programs
        super().__init__(host, [programs / "postgres", "-D", self.data], USER, with_children=True)

    def tool(self, name: str, *words: str) -> str:
        return command(*self.host.enter(USER), self._programs / name, "--username=allot", *words)

    def sql(self, *statements: str) -> str:
        return self.tool("psql", "-XqAt", "--host=127.0.0.1", "--dbname=postgres", "--set=ON_ERROR_STOP=1",
                         *(f"--command={statement}" for statement in statements)).strip()

    def is_true(self, query: str) -> bool:
        try:
            return self.sql(query) == "t"
        except Failure:
            return False

    def await_true(self, what: str, query: str) -> None:
        until(f"{self.host.name} {what}", lambda: self.is_true(query), pause=0.1)

    def wait_for_standbys(self, names: str) -> None:
        self.sql(f"ALTER SYSTEM SET synchronous_standby_names = '{names}'", "SELECT pg_reload_conf()")


class Database:
    def __init__(self, first: Host, second: Host, programs: Path) -> None:
        self.primary, self.standby = Server(first, programs), Server(second, programs)
        self.address = f"postgresql://allot@{first.name}:5432,{second.name}:5432/allot"
        data = self.primary.data
        self.primary.tool("initdb", f"--pgdata={data}", "--auth=trust", "--no-sync", "--wal-segsize=1",
                          "--encoding=UTF8", "--locale=C")
        with (data / "postgresql.conf").open("a") as settings:
            settings.write(SETTINGS)
        with (data / "pg_hba.conf").open("a") as access:
            access.write(f"host all,replication allot {SUBNET}.0/24 trust\n")
        self.primary.start()
        self.primary.await_true("answers", "SELECT true")
        self.primary.sql("CREATE DATABASE allot")
        self.replace_standby()

    def revive_primary(self) -> None:
        """Starts it again if it has given up, or is about to."""
        def answers() -> bool:
            if not self.primary.is_alive():
                self.primary.start()
            return self.primary.is_true("SELECT true")
        until(f"{self.primary.host.name} answers", answers, pause=0.1)

    def promote(self) -> None:
        """The new primary commits alone until replace_standby()."""
        self.primary, self.standby = self.standby, self.primary
        self.primary.wait_for_standbys("")
        self.primary.sql("SELECT pg_promote(wait => false)")

    def replace_standby(self) -> None:
        self.standby.kill()
        shutil.rmtree(self.standby.data, ignore_errors=True)
        self.primary.await_true("takes writes", "SELECT NOT pg_is_in_recovery()")
        self.standby.tool("pg_basebackup", f"--pgdata={self.standby.data}", f"--host={self.primary.host.name}",
                          "--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest")
        self.standby.start()
        self.primary.wait_for_standbys("*")
        self.await_standby()

    def await_standby(self) -> None:
        """Afterwards the standby has every commit that was acknowledged, even while the primary was alone."""
        self.primary.await_true("answers", "SELECT true")
        written = self.primary.sql("SELECT pg_current_wal_flush_lsn()")
        self.primary.await_true("has a synchronous standby", "SELECT count(*) > 0 FROM pg_stat_replication "
                                f"WHERE sync_state = 'sync' AND flush_lsn >= '{written}'")
