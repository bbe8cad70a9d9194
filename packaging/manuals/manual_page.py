"""A command's manual page, in the man macros."""

import textwrap

from help_text import Command, Option, as_entry

ESCAPES = str.maketrans({"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", '"': r"\(dq", "^": r"\(ha", "~": r"\(ti"})
LINE_LENGTH = 70
WRAPPED_LENGTH = 70  # Lists whose lines are all longer were wrapped only to fit --help.


def _literal(text: str) -> str:
    return (r"\&" if text.startswith(".") else "") + text.translate(ESCAPES)


def _filled(text: str) -> list[str]:
    lines = textwrap.wrap(text, LINE_LENGTH, break_long_words=False, break_on_hyphens=False)
    # A list that is too long for any line may break at its commas.
    return [_literal(line).replace(",", r",\:" if len(line) > LINE_LENGTH else ",") for line in lines]


def _bold(words: list[str]) -> str:
    return ", ".join(rf"\fB{_literal(word)}\fR" for word in words)


def _paragraph(lines: list[str]) -> list[str]:
    indented = [line for line in lines if line.startswith("  ")]
    prose = " ".join(line for line in lines if not line.startswith("  "))
    if not indented:
        return [".PP", *_filled(prose)]
    page = [f".SS {_literal(prose.removesuffix(':'))}"] if prose else []
    entries = [entry for line in indented if (entry := as_entry(line))]
    if len(entries) == len(indented):
        return page + [part for term, text in entries for part in (".TP", _bold([term]), *_filled(text))]
    if all(len(line) > WRAPPED_LENGTH and not line.endswith("\\") for line in indented[:-1]):
        return [*page, ".PP", *_filled(" ".join(line.strip() for line in indented))]
    return [*page, ".PP", *[part for line in indented for part in (".br", *_filled(line.strip()))][1:]]


def _option(option: Option) -> list[str]:
    value = rf"\fI{_literal(option.value if option.needs_value else option.value[1:-1])}\fR"
    if option.needs_value:
        value = ("=" if option.names else " ") + value
    else:
        value = f"[{'=' if option.names else ''}{value}]" if option.value else ""
    return [".TP", _bold(option.spellings) + value, *_filled(option.help)]


def render(command: Command, title: str, section: int, footer: tuple[str, str], see_also: list[str]) -> str:
    """`footer` is the date and the release. `see_also` has pages, such as allot(1)."""
    refused = [option.main_spelling for option in command.options if not option.help]
    sections = {
        "NAME": [rf"{_literal(title)} \- {_literal(command.summary)}"],
        "SYNOPSIS": [part for line in command.usage for part in (".PP", *_filled(line))],
        "DESCRIPTION": [line for lines in command.before for line in _paragraph(lines)],
        "OPTIONS": [line for option in command.supported for line in _option(option)]
        + ([".SS Not supported", *_filled(" ".join(refused))] if refused else []),
        "DETAILS": [line for lines in command.after for line in _paragraph(lines)],
        "ENVIRONMENT": [
            line
            for option in command.supported
            if option.variables
            for line in (".TP", _bold(option.variables), f"as {_bold([option.main_spelling])}")
        ],
        "SEE ALSO": _filled(f"{', '.join(see_also)}, and the pages in Allot's docs folder."),
    }
    page = [f'.TH {_literal(title.upper())} {section} {footer[0]} "{footer[1]}" "Allot manual"', ".nh", ".ad l"]
    for heading, lines in sections.items():
        for line in [f".SH {heading}", *lines] if lines else []:
            if line != ".PP" or not page[-1].startswith((".SH", ".SS")):  # A heading begins a paragraph itself.
                page.append(line)
    return "\n".join(page) + "\n"
