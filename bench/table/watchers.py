"""The row that measures what open dashboards and a scraper take from scheduling."""

import http.client
import statistics
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from urllib.parse import urlsplit

from . import audit, machine, users
from .cluster import Cluster, Load, running_cluster
from .setup import Figures, Setup, require
from .throughput import follow, full_cluster

# What each page asks for, every two seconds. A real one asks less often when answers are slow, and these do not.
PAGES = [["overview", "node-map"], ["overview", "node-map"], ["jobs"], ["jobs?user={user}"],
         ["jobs?state=running"], ["jobs/{job}"], ["plan"], ["nodes"], ["jobs?user={user}"], ["overview", "node-map"]]
DASHBOARDS = 20
# Whether each is watched. The first only warms up, and in this order a steady drift cancels out.
ROUNDS = [True] + [False, True, True, False] * 3


class Watchers:
    def __init__(self, cluster: Cluster) -> None:
        self.address = urlsplit(cluster.run("allot", "web", "--address").strip()).netloc
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.problems: list[str] = []
        self.stop = threading.Event()
        jobs = list(cluster.accepted)
        self.viewers: list[tuple[str, dict[str, str], float]] = []
        for number in range(DASHBOARDS):
            user = users.name_of(number * 37)
            token = cluster.run("scontrol", "token", f"username={user}", "lifespan=7200").strip().split("=")[1]
            job = jobs[len(jobs) * number // DASHBOARDS]
            paths = {page: "/allot/v1/" + page.format(user=user, job=job) for page in PAGES[number % len(PAGES)]}
            self.viewers.append((token, paths, 2))
        self.viewers.append((token, {"metrics": "/metrics"}, 1))

    def poll(self, token: str, paths: dict[str, str], period: float, delay: float) -> None:
        connection = http.client.HTTPConnection(self.address, timeout=60)
        due = time.monotonic() + delay
        try:
            while True:
                is_last = self.stop.wait(max(0, due - time.monotonic()))
                if is_last and all(name in self.seconds for name in paths):
                    return
                for name, path in paths.items():
                    began = time.monotonic()
                    connection.request("GET", path, headers={"Authorization": f"Bearer {token}"})
                    response = connection.getresponse()
                    body = response.read()
                    self.seconds[name].append(time.monotonic() - began)
                    if response.status != http.HTTPStatus.OK:
                        self.problems.append(f"{path} gave {response.status}: {body[:200]!r}")
                due += period
        except (OSError, http.client.HTTPException) as problem:
            self.problems.append(f"{paths}: {problem!r}")
        finally:
            connection.close()

    @contextmanager
    def watching(self) -> Iterator[None]:
        self.stop.clear()
        threads = [threading.Thread(target=self.poll, args=(*viewer, 2 * number / len(self.viewers)))
                   for number, viewer in enumerate(self.viewers)]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self.stop.set()
            for thread in threads:
                thread.join()
        require(not self.problems, "\n".join(self.problems[:3]))


def watched(setup: Setup) -> Figures:
    held, running, tasks = setup.scaled(900_000, least=20), setup.scaled(100_000), setup.scaled(500_000, least=2)
    with running_cluster(setup, "watched", full_cluster(setup), own_settings="HttpListen=127.0.0.1:0\n") as cluster:
        Load(cluster, running, "--small", "--sleep=7200").finish()
        Load(cluster, held, "--small", "--hold").finish()
        cluster.until(lambda: cluster.emulator()["running"] == running, 0.1)
        watchers = Watchers(cluster)
        rounds: list[Figures] = []
        for is_watched in ROUNDS:
            cluster.await_rest()
            with watchers.watching() if is_watched else nullcontext():
                cpu, began = machine.cpu_seconds(cluster.pids["controller"]), time.monotonic()
                cluster.sbatch(f"--array=0-{tasks - 1}", "-t60", "--wrap=true", tasks=tasks)
                follow(cluster, tasks * (len(rounds) + 1), "forgotten")
                audit.await_history(cluster)
                rounds.append({"is_watched": is_watched, "seconds": round(time.monotonic() - began, 3),
                               "cpu": round(machine.cpu_seconds(cluster.pids["controller"]) - cpu, 2)})
        for state in ("PENDING", "RUNNING"):
            cluster.run("scancel", f"--state={state}")
        cluster.until(lambda: cluster.emulator()["running"] == 0 and not cluster.run("squeue", "-h"), 0.2)
        expected = {"COMPLETED": tasks * len(ROUNDS), "CANCELLED": held + running}
        answers = {name: {"count": len(times), "median_ms": round(1000 * statistics.median(times), 1),
                          "worst_ms": round(1000 * max(times), 1)} for name, times in watchers.seconds.items()}
        return cluster.describe() | {"jobs": held + running, "tasks": tasks, "dashboards": DASHBOARDS,
                                     "rounds": rounds[1:], "answers": answers,
                                     "checked": audit.check_history(cluster, expected)}
