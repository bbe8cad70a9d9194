"""The table of targets and figures, from the results alone."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .processes import RATIOS
from .setup import Figures

GB = 1e9
FLAT = 1.25  # The last fifth of a run may be this much worse than the second. The first fills the caches.


class Line(NamedTuple):
    work: str
    target: str
    figure: str
    is_met: bool | None = None


Lines = Iterator[Line]


def comparable(rows: Figures, name: str, row: Figures) -> Figures | None:
    """Another row, if it was measured at the same scale, with the same settings and on the same hardware as `row`."""
    other: Figures = rows.get(name, {})
    is_alike = all(other.get(key) == row[key] for key in ("scale", "settings", "hardware"))
    return other if is_alike and other["status"] == "measured" else None


def kind_of(row: Figures) -> str:
    return "separate jobs" if row["tasks_each"] == 1 else f"jobs in arrays of {row['tasks_each']}"


def versus(row: Figures, _: Figures) -> Lines:
    for name, least in RATIOS.items():
        measure = row["measures"][name]
        times = (f"{measure[key]:.3g} s{words}" for key, words in
                 (("ours", ""), ("cgroups", " with cgroups"), ("floor", " by xargs")) if measure[key] is not None)
        yield Line(f"beside Slurm: {name}", f"{least} times as fast",
                   f"{measure['ratio']:.1f} times: {', '.join(times)}", measure["ratio"] >= least)


def array(row: Figures, _: Figures) -> Lines:
    yield Line(f"an array of {row['jobs']:,} on {row['nodes']:,} nodes", "50,000 jobs/s",
               f"{row['jobs_a_second']:,} jobs/s", row["jobs_a_second"] >= 50_000)


def separate(row: Figures, _: Figures) -> Lines:
    yield Line(f"{row['jobs']:,} separate jobs on {row['nodes']:,} nodes", "20,000 jobs/s",
               f"{row['jobs_a_second']:,} jobs/s", row["jobs_a_second"] >= 20_000)


def on_postgres(name: str) -> Callable[[Figures, Figures], Lines]:
    def lines(row: Figures, rows: Figures) -> Lines:
        rate, plain = row["jobs_a_second"], comparable(rows, name, row)
        yield Line(f"{name}, on PostgreSQL", "",
                   f"{rate:,} jobs/s" + (f", {rate / plain['jobs_a_second']:.0%} of SQLite's" if plain else ""))

    return lines


def slow_sync(row: Figures, rows: Figures) -> Lines:
    rate, plain = row["jobs_a_second"], comparable(rows, "separate", row)
    usual = plain["jobs_a_second"] if plain else 0
    yield Line(f"the same, {row['sync_delay_ms']} ms added to {row['delayed_syncs']:,} syncs",
               "10,000 jobs/s, and half", f"{rate:,} jobs/s" + (f", {rate / usual:.0%}" if usual else ""),
               rate >= max(usual, 20_000) / 2)


def running(row: Figures, _: Figures) -> Lines:
    recovery = row["recovery"]
    peak = max(row["peak_bytes"], recovery["peak_bytes"])
    yield Line(f"{row['jobs']:,} running {kind_of(row)}", "under 4 GB",
               f"{peak / GB:.2f} GB at most, {row['settled_bytes'] / GB:.2f} settled", peak < 4 * GB)
    yield Line("  from SIGKILL to service", "10 s", f"{recovery['seconds']:.1f} s", recovery["seconds"] <= 10)
    for name, times in row.get("commands", {}).items():
        yield Line(f"  {name}, 99th percentile of {len(times['all_ms'])}", "under 20 ms",
                   f"{times['p99_ms']:.1f} ms, median {times['median_ms']:.1f}", times["p99_ms"] < 20)


def clients(row: Figures, _: Figures) -> Lines:
    start = row["start"]
    yield Line(f"a start beside {row['clients']} squeue loops on {row['jobs']:,} jobs", "50 ms, no node lost",
               f"{start['worst_ms']:.1f} ms at worst, median {start['median_ms']:.1f}", start["worst_ms"] <= 50)


def watched(row: Figures, _: Figures) -> Lines:
    def total(key: str, is_watched: bool) -> float:
        return float(sum(each[key] for each in row["rounds"] if each["is_watched"] == is_watched))

    cost = 1 - total("seconds", False) / total("seconds", True)
    rate = row["tasks"] * len(row["rounds"]) / 2 / total("seconds", True)
    yield Line(f"an array beside {row['dashboards']} dashboards and a scraper, over {row['jobs']:,} jobs",
               "under 10% slower", f"{cost:.1%} slower, {rate:,.0f} jobs/s", cost < 0.1)
    for words, is_watched in (("with", True), ("without", False)):
        took = sorted(each["seconds"] for each in row["rounds"] if each["is_watched"] == is_watched)
        yield Line(f"  a round {words} them", "", f"{took[0]:.1f} to {took[-1]:.1f} s")
    yield Line("  the controller's CPU", "", f"{total('cpu', True):.1f} s against {total('cpu', False):.1f}")
    for name, times in sorted(row["answers"].items()):
        yield Line(f"  {name}, {times['count']} times", "",
                   f"median {times['median_ms']:.1f} ms, worst {times['worst_ms']:.0f}")


def reconnect(row: Figures, _: Figures) -> Lines:
    seconds = row["recovery"]["seconds"]
    yield Line(f"{row['connections']:,} TLS connections come back", "30 s",
               f"{seconds:.1f} s, {row['bytes_a_connection'] / 1000:.1f} KB each", seconds <= 30)


def endurance(row: Figures, _: Figures) -> Lines:
    early, late = row["fifths"][1], row["fifths"][-1]
    yield Line(f"{row['jobs']:,} {kind_of(row)}", "",
               f"{row['jobs_a_second']:,} jobs/s, {row['disk_bytes_a_job']:,} B/job on disk")
    yield Line("  rate in the second and last fifths", "flat",
               f"{early['jobs_a_second']:,} and {late['jobs_a_second']:,} jobs/s",
               late["jobs_a_second"] * FLAT >= early["jobs_a_second"])
    yield Line("  memory in those", "flat",
               f"{early['resident_bytes'] / GB:.2f} and {late['resident_bytes'] / GB:.2f} GB",
               late["resident_bytes"] <= early["resident_bytes"] * FLAT)


def controller_seconds(row: Figures) -> float:
    return float(row["cpu_seconds"]["processes"]["controller"])


# What is compared between a tenth and the full size: the row, the words, and its whole cost.
COSTS: list[tuple[str, str, Callable[[Figures], float]]] = [
    ("array", "time", lambda row: float(row["seconds"])),
    ("array", "controller's CPU", controller_seconds),
    ("separate", "time", lambda row: float(row["seconds"])),
    ("separate", "controller's CPU", controller_seconds),
    ("running", "time to start", lambda row: float(row["seconds"])),
    ("running", "memory", lambda row: float(row["settled_bytes"] - row["empty_bytes"])),
    ("running", "time to recover", lambda row: float(row["recovery"]["seconds"])),
    ("reconnect", "time", lambda row: float(row["recovery"]["seconds"])),
]


def growth_factors(row: Figures, rows: Figures) -> dict[str, float | None]:
    """None where the full size has not been measured, or the tenth's cost is too small to show."""
    factors: dict[str, float | None] = {}
    for name, words, cost in COSTS:
        tenth, full = row["tenths"][name], comparable(rows, name, row)
        factors[f"{name}: {words}"] = (
            cost(full) / full["jobs"] / (cost(tenth) / tenth["jobs"]) if full and cost(tenth) > 0 else None)
    return factors


def growth(row: Figures, rows: Figures) -> Lines:
    for name, factor in growth_factors(row, rows).items():
        if factor is None:
            yield Line(f"growth of {name}, per job", "under 2 times", "nothing to compare")
        else:
            yield Line(f"growth of {name}, per job", "under 2 times", f"{factor:.2f} times", factor < 2)


LINES: dict[str, Callable[[Figures, Figures], Lines]] = {
    "versus": versus, "array": array, "separate": separate, "array_postgres": on_postgres("array"),
    "separate_postgres": on_postgres("separate"), "slow_sync": slow_sync, "running": running,
    "running_arrays": running, "clients": clients, "watched": watched, "reconnect": reconnect,
    "endurance": endurance, "endurance_arrays": endurance, "growth": growth}


def table(rows: Figures) -> str:
    """A figure is held against its target only at the full size, and with the usual settings."""
    cells, remarks = [("Work", "Nodes", "Target", "Figure", "")], []
    for name in filter(rows.__contains__, LINES):
        row = rows[name]
        if row["status"] != "measured":
            remarks.append(f"{name}: {row['status']}: {row['reason']}")
            continue
        for line in LINES[name](row, rows):
            verdict = {None: "", True: "met", False: "MISSED"}[line.is_met]
            if row["settings"]:
                verdict = "with --set"
            cells.append((line.work, "emulated" if row["emulated"] else "real", line.target, line.figure,
                          verdict if row["scale"] == 1 else f"scale {row['scale']:g}"))
    if len(commits := {row["commit"] for row in rows.values() if row["status"] == "measured"}) > 1:
        remarks.append(f"The rows are from different commits: {', '.join(sorted(commits))}")
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip() for line in cells]
    return "\n".join(lines + remarks)


def cpu_use(row: Figures) -> str:
    """Where a row's time went."""
    lines = []
    for phase, figures in (("run", row), ("recovery", row.get("recovery", {}))):
        if "cpu_seconds" not in figures:
            continue
        lines.append(f"  {phase}: {figures['seconds']:.2f} s. CPU seconds:")
        for part, seconds in figures["cpu_seconds"].items():
            used = (+Counter(seconds)).most_common()
            lines.append(f"    {part.replace('_', ' ')}: " + ", ".join(f"{name} {each:.2f}" for name, each in used))
    return "\n".join(lines)
