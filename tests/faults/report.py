"""The figures of a run."""

from collections import Counter
from collections.abc import Iterable
from statistics import median

from .history import Attempt
from .load import Submission
from .strike import Timing


def timing_table(timings: dict[str, list[Timing]]) -> str:
    lines = ["| Fault | Times | Until a new job ran: median, s | Worst, s | Ran before the heal | Worst after it, s |",
             "|---|--:|--:|--:|--:|--:|"]
    for kind, each in sorted(timings.items()):
        served = [timing.served for timing in each]
        late = [timing.served - timing.healed for timing in each if timing.served > timing.healed]
        lines.append(f"| `{kind}` | {len(each)} | {median(served):.2f} | {max(served):.2f} | {len(each) - len(late)} | "
                     + (f"{max(late):.2f} |" if late else "|"))
    return "\n".join(lines)


def totals(submissions: Iterable[Submission], attempts: list[Attempt]) -> str:
    def counted(words: Iterable[str]) -> str:
        return ", ".join(f"{count} {word}" for word, count in Counter(words).most_common())

    names = {attempt.name for attempt in attempts}
    outcomes = (f"unknown and {'there' if each.name in names else 'absent'}" if each.outcome == "unknown"
                else each.outcome for each in submissions)
    return f"Submissions: {counted(outcomes)}.\nAttempts: {counted(attempt.state for attempt in attempts)}."
