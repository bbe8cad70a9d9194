"""Completion scripts for one program. `verbs` are its commands, if it is `allot`."""

import re
import shlex
from pathlib import Path

from help_text import Command, Option


def _bash_case(command: Command, words: list[str]) -> str:
    options = [
        f"{option.main_spelling}{'=' if option.needs_value and option.names else ''}" for option in command.supported
    ]
    valued = [spelling for option in command.supported if option.needs_value for spelling in option.spellings]
    lines = [
        f"{variable}={shlex.quote(' '.join(values))}"
        for variable, values in (("options", options), ("valued", valued), ("words", words))
    ] + [
        f"case $2 in {'|'.join(option.spellings)}) choices='{' '.join(option.choices)}' ;; esac"
        for option in command.supported
        if option.choices
    ]
    return "\n      ".join([f"    {command.name})", *lines, ";;"])


def for_bash(program: Command, verbs: list[Command]) -> str:
    cases = [_bash_case(program, [verb.name for verb in verbs] or program.first_words)]
    cases += [_bash_case(verb, verb.first_words) for verb in verbs]
    template = Path(__file__).with_name("completion.bash.in").read_text()
    template = template.replace("@FUNCTION@", "_" + program.name.replace("-", "_"))
    return template.replace("@PROGRAM@", program.name).replace("@CASES@", "\n".join(cases))


def _zsh_text(text: str) -> str:
    return re.sub(r"([][:\\])", r"\\\1", text)


def _zsh_option(option: Option, spelling: str) -> str:
    form = value = ""
    if option.value:
        is_long = spelling.startswith("--")
        form = ("=" if is_long else "+") if option.needs_value else ("=-" if is_long else "-")
        action = f"({' '.join(option.choices)})" if option.choices else "_default"
        value = f"{':' if option.needs_value else '::'}{_zsh_text(option.value)}:{action}"
    return f"*{spelling}{form}[{_zsh_text(option.help)}]{value}"


def _zsh_case(command: Command) -> str:
    specs = [
        _zsh_option(option, spelling)
        for option in command.supported
        for spelling in option.spellings
        if spelling == option.main_spelling or not spelling.startswith("--")
    ]
    if command.first_words:
        specs.append(f"1:command:({' '.join(command.first_words)})")
    return " \\\n    ".join([f"  {command.name}) _arguments -s", *map(shlex.quote, specs), "'*: :_default' ;;"])


def for_zsh(program: Command, verbs: list[Command]) -> str:
    lines = [f"#compdef {program.name}", "", "local name=$service"]
    if verbs:
        lines += [
            "if [[ $name == allot ]]; then",
            "  local -a verbs=(" + " ".join(shlex.quote(f"{verb.name}:{verb.summary}") for verb in verbs) + ")",
            "  ((CURRENT > 2)) || { _describe command verbs; return }",
            "  shift words; ((CURRENT--)); name=$words[1]",
            "fi",
        ]
    return "\n".join([*lines, "case $name in", *map(_zsh_case, verbs or [program]), "esac", ""])
