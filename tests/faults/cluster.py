"""Allot, deployed over the hosts as docs/deploy.md describes."""

import re
import subprocess
from pathlib import Path

from .daemon import Daemon
from .database import Database
from .machines import Disk, Host, Network, command
from .waiting import Failure, until

NODES = ("n1", "n2", "n3")
NODE_TIMEOUT = 8
CONFIG = f"""ClusterName=faults
SlurmdTimeout={NODE_TIMEOUT}
ReturnToService=2
KillWait=1
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
NodeName={",".join(NODES)} CPUs=12
PartitionName=main Nodes=ALL Default=YES LLN=YES
"""
LEADING = r"leading with epoch (\d+)"


class Cluster:
    def __init__(self, folder: Path, controllers: int, postgresql: Path | None) -> None:
        """Without the folder of PostgreSQL's programs, the state is in SQLite."""
        self.folder = folder
        names = [f"ctl{number}" for number in range(1, controllers + 1)]
        self.network = Network([*names, "head", "login", *NODES, *(["db1", "db2"] if postgresql else [])], folder)
        hosts = self.network.hosts
        self.database = Database(hosts["db1"], hosts["db2"], postgresql) if postgresql else None

        (folder / "slurm.conf").write_text("".join(f"SlurmctldHost={name}\n" for name in names) + CONFIG)
        if self.database:
            (folder / "allot.conf").write_text(f"StateStore={self.database.address}\nLeaseTime=3\n")
        command("allot", "cert", "authority", folder / "pki")
        self._states = {name: Disk(hosts[name].folder / "state") for name in names}
        self.spools = {name: Disk(hosts[name].folder / "spool") for name in NODES}
        self.controllers = [self._controller(hosts[name]) for name in names]
        roles = {"head": "admin", "login": "submit"} | dict.fromkeys(NODES, "compute")
        self.agents = {name: self._agent(hosts[name], role) for name, role in roles.items()}
        for daemon in (*self.controllers, *self.agents.values()):
            daemon.start()

    def _certify(self, host: Host, role: str) -> str:
        command("allot", "cert", "issue", self.folder / "pki", role, host.name)
        return f"--tls-dir={self.folder}/pki/{role}/{host.name}"

    def _controller(self, host: Host) -> Daemon:
        return Daemon(host, ["allot-controller", f"--config={self.folder}/slurm.conf", "--trust-node-sizes",
                             f"--state-dir={self._states[host.name].path}/allot", self._certify(host, "controller")])

    def _agent(self, host: Host, role: str) -> Daemon:
        controllers = ",".join(controller.host.name for controller in self.controllers)
        work = f"--spool-dir={self.spools[host.name].path}" if role == "compute" else "--relay-only"
        return Daemon(host, ["allot-agent", f"--controller={controllers}", f"--socket={host.folder}/agent.sock",
                             self._certify(host, role), work])

    def client(self, name: str, user: str, patience: int) -> list[str]:
        """The words to put before a command that a user types on that host."""
        host = self.network.hosts[name]
        return [*host.enter(user), "env", f"ALLOT_SOCKET={host.folder}/agent.sock", f"ALLOT_TIMEOUT={patience}"]

    def administer(self, *words: str) -> str:
        return command(*self.client("head", "root", 100), "SLURM_TIME_FORMAT=%s", *words)

    def node_states(self) -> dict[str, str]:
        return dict(line.split() for line in self.administer("sinfo", "-hN", "-o", "%N %T").splitlines())

    def state_disk(self) -> Disk:
        return self.database.primary.disk if self.database else self._states[self.leader().host.name]

    def leader(self) -> Daemon:
        return until("a controller leads", self._claimant) if self.database else self.controllers[0]

    def _claimant(self) -> Daemon | None:
        claims = {}
        for controller in filter(Daemon.is_alive, self.controllers):
            epochs = re.findall(f"{LEADING}|standing by", controller.said())
            if epochs and epochs[-1]:
                claims[int(epochs[-1])] = controller
        return claims[max(claims)] if claims else None

    def check_daemons(self) -> None:
        servers = [self.database.primary, self.database.standby] if self.database else []
        for daemon in (*self.controllers, *self.agents.values(), *servers):
            daemon.require_alive()
        epochs = [epoch for each in self.controllers for epoch in re.findall(LEADING, each.log.read_text())]
        if repeated := {epoch for epoch in epochs if epochs.count(epoch) > 1}:
            raise Failure(f"an epoch was led twice: {', '.join(sorted(repeated))}")

    def save_views(self) -> None:
        """For whoever looks into a failure, since the cluster does not outlive the run."""
        with (self.folder / "views").open("w") as views:
            subprocess.run([*self.client("head", "root", 3), "sh", "-c", "sinfo -Nl; sinfo -R; squeue; squeue -s; ps axf"],
                           stdout=views, stderr=views, check=False)
