"""Charts from the results alone. The same results give the same bytes."""

from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

from . import report
from .processes import RATIOS
from .setup import Figures

BLUE, GREY, RED, GREEN = "#1f6fb2", "#9aa3ab", "#c0392b", "#2e8b57"
STYLE = {
    "svg.fonttype": "none", "svg.hashsalt": "allot", "font.size": 9, "axes.titlesize": 10, "axes.titlelocation": "left",
    "axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False,
    "figure.constrained_layout.use": True,
}
POINTS = 50  # In a line, at most.


def bars(axes: Any, values: dict[str, float], targets: list[float], label: str) -> None:
    """Horizontal bars, each with a mark at its target. The figures stand in a column at the right."""
    places = range(len(values))
    axes.barh(places, list(values.values()), height=0.6, color=BLUE)
    axes.vlines(targets, [at - 0.42 for at in places], [at + 0.42 for at in places], color=RED, label="target")
    for at, value in enumerate(values.values()):
        axes.text(1.01, at, label.format(value), va="center", transform=axes.get_yaxis_transform())
    axes.set_yticks(places, list(values))
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 0), borderaxespad=0.2, handlelength=0.8)


def throughput(figure: Any, rows: Figures) -> None:
    names = {"array": "one array", "separate": "separate jobs", "slow_sync": "the same, slow sync"}
    targets = {"array": 50_000, "separate": 20_000, "slow_sync": 10_000}
    present = [name for name in names if name in rows]
    rate, cpu = figure.subplots(2, 1)
    figure.set_figheight(4.2)
    bars(rate, {names[name]: rows[name]["jobs_a_second"] for name in present},
         [targets[name] for name in present], "{:,.0f}")
    rate.set_title(f"Jobs a second through to history, on {rows[present[0]]['nodes']:,} emulated nodes")

    parts: dict[str, list[float]] = {}
    for name in present:
        used = rows[name]["cpu_seconds"]
        main, processes = used["controller_threads"]["main"], used["processes"]
        shares = {"controller: event loop": main, "its other threads": max(0, processes["controller"] - main),
                  "emulator": processes["emulator"], "load generator and commands": processes["clients"]}
        for part, seconds in shares.items():
            parts.setdefault(part, []).append(seconds / rows[name]["jobs"] * 1e6)
    left = [0.0] * len(present)
    for (part, widths), colour in zip(parts.items(), (BLUE, "#8fbbe0", GREY, "#d5d9dd"), strict=True):
        cpu.barh([names[name] for name in present], widths, left=left, height=0.6, color=colour, label=part)
        left = [start + width for start, width in zip(left, widths, strict=True)]
    cpu.invert_yaxis()
    cpu.set_title("CPU time a job, in µs")
    cpu.legend(loc="upper center", bbox_to_anchor=(0.45, -0.18), ncol=4, columnspacing=1, handlelength=1)


def versus(figure: Any, rows: Figures) -> None:
    axes = figure.subplots()
    bars(axes, {name: rows["versus"]["measures"][name]["ratio"] for name in RATIOS}, list(RATIOS.values()), "{:.1f}")
    axes.set_xscale("log")
    axes.set_xlim(left=1)
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.set_title("Times as fast as Slurm, with real processes")


def latency(figure: Any, rows: Figures) -> None:
    axes, row = figure.subplots(), rows["running"]
    for (name, times), colour in zip(row["commands"].items(), (BLUE, GREEN, "#e08e0b", GREY), strict=True):
        ordered = times["all_ms"]
        shares = [100 * (at + 1) / len(ordered) for at in range(len(ordered))]
        axes.plot(ordered, shares, color=colour, label=f"{name}: {times['p99_ms']:.1f} ms")
    axes.axvline(20, color=RED, label="target")
    axes.set(xscale="log", xlabel="ms", ylabel="% of runs within that time", ylim=(0, 101), xlim=(1, None))
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" if f"{x:g}"[0] in "25" else "")
    axes.legend(title="99th percentile", loc="center left", bbox_to_anchor=(1, 0.5))
    axes.set_title(f"Whole commands beside {row['jobs']:,} running jobs, on {row['nodes']:,} emulated nodes")


def thinned(samples: list[Figures]) -> list[Figures]:
    return samples[:-1][::len(samples) // POINTS + 1] + samples[-1:]


def memory(figure: Any, rows: Figures) -> None:
    axes = figure.subplots()
    for name, label, colour in (("running", "separate jobs", BLUE), ("running_arrays", "arrays", GREEN)):
        if name in rows:
            samples = thinned(rows[name]["samples"])
            axes.plot([each["jobs"] for each in samples], [each["resident_bytes"] / report.GB for each in samples],
                      color=colour, label=label)
    axes.axhline(4, color=RED, label="target")
    axes.set(xlabel="running jobs", ylabel="GB", xlim=(0, None), ylim=(0, None))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.locator_params(axis="x", nbins=5)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    axes.set_title("The controller's resident memory, with emulated nodes")


def endurance(figure: Any, rows: Figures) -> None:
    rate, resident, disk = figure.subplots(3, 1, sharex=True)
    figure.set_figheight(4.6)
    for name, label, colour in (("endurance", "separate jobs", BLUE), ("endurance_arrays", "arrays", GREEN)):
        if name not in rows:
            continue
        samples = thinned(rows[name]["samples"])
        ends = [each["jobs"] for each in samples]
        rate.stairs([(now["jobs"] - then["jobs"]) / (now["seconds"] - then["seconds"])
                     for then, now in pairwise(samples)], ends, baseline=None, color=colour, lw=1.5)
        resident.plot(ends, [each["resident_bytes"] / report.GB for each in samples], color=colour, label=label)
        disk.plot(ends, [each["disk_bytes"] / report.GB for each in samples], color=colour)
    for axes, label in ((rate, "jobs a second"), (resident, "memory, GB"), (disk, "disk, GB")):
        axes.set(ylabel=label, ylim=(0, axes.get_ylim()[1] * 1.1))
        axes.yaxis.set_major_formatter("{x:,g}")
    disk.set(xlabel="jobs ended", xlim=(0, None))
    disk.xaxis.set_major_formatter("{x:,.0f}")
    resident.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    figure.align_ylabels()
    rate.set_title("Jobs through one controller, with emulated nodes")


def growth(figure: Any, rows: Figures) -> None:
    factors = {name: factor for name, factor in report.growth_factors(rows["growth"], rows).items() if factor}
    axes = figure.subplots()
    bars(axes, factors, [2] * len(factors), "{:.2f}")
    axes.set_title("Growth of the cost per job from a tenth of the size, emulated")


# Each chart is drawn if any of its rows was measured.
CHARTS: list[tuple[Callable[[Any, Figures], None], set[str]]] = [
    (versus, {"versus"}), (throughput, {"array", "separate", "slow_sync"}), (latency, {"running"}),
    (memory, {"running", "running_arrays"}), (endurance, {"endurance", "endurance_arrays"}),
    (growth, {"growth"})]


def draw(rows: Figures, folder: Path, formats: list[str]) -> str:
    """Draws the rows of the largest scale, and returns a sentence that says what it did."""
    try:
        from matplotlib import figure, rc_context  # type: ignore[import]
    except ImportError:
        return "No charts were drawn: install python3-matplotlib, and run this again with --report."
    measured = {name: row for name, row in rows.items() if row["status"] == "measured"}
    largest = max((row["scale"] for row in measured.values()), default=1)
    measured = {name: row for name, row in measured.items() if row["scale"] == largest}
    due = [chart for chart, sources in CHARTS if sources & set(measured)]
    with rc_context(STYLE):
        for chart in due:
            page = figure.Figure(figsize=(7, 2.9))
            chart(page, measured)
            for kind in formats:
                page.savefig(folder / f"{chart.__name__}.{kind}", metadata={"Date": None} if kind == "svg" else None)
    return f"The charts are in {folder}." if due else "There is nothing to draw."
