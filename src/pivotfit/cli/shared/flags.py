"""Write flags: those that an error or a warning names as options, and those of a command to run again."""

import os
import shlex
from collections.abc import Collection, Mapping
from typing import Any

import typer

from pivotfit.errors import Option

# Where a flag is not simply the option's name. A key with a value comes before the name alone.
_FLAGS = {
    "C=inf": "--hard-margin",
    "class_weight='balanced'": "--balanced",
    "class_weight='auto'": "--balance-rare",
    "class_weight": "--balanced",
    "Cs": "--C",
    "cv": "--folds",
    "experts": "--expert",
    "fit_intercept": "--intercept",
    "gammas": "--gamma",
    "groups": "--group",
    "n": "--camps",
    "n_jobs": "--jobs",
    "new_links": "--new-link",
    "pos_label": "--positive",
    "random_state": "--seed",
    "roles": "--role",
}

# These change where a result goes, or how fast it comes, and never the model.
_DELIVERY = "--json", "--report", "--save", "--output", "--top", "--jobs", "--scheduler"


def command_line(context: typer.Context, *without: str) -> str:
    """The running command with the flags that the user changed and that bear on the model, but for those `without`."""
    arguments, flags = [], []
    for parameter in context.command.params:
        flag, value = parameter.opts[0], context.params.get(parameter.name or "")
        if value in (None, parameter.default, ()) or flag in (*_DELIVERY, *without):
            continue
        if not flag.startswith("-"):
            arguments.append(f"./{value}" if str(value).startswith("-") else str(value))
        elif isinstance(value, bool):
            flags.append(flag if value else parameter.secondary_opts[0])
        else:
            flags += [word for each in (value if parameter.multiple else [value]) for word in (flag, _typed(each))]
    return " ".join(map(shell_word, ["pivotfit", str(context.info_name), *arguments, *flags]))


def flags_of(command: Any) -> set[str]:
    return {flag for parameter in command.params for flag in parameter.opts + parameter.secondary_opts}


def as_typed(context: typer.Context, words: Any) -> str:
    """A report's `Words` with flags for their options, or its `Rerun` as the whole command."""
    flags = flags_of(context.command)
    if isinstance(words, str):
        return spelt(words, flags)
    named = [flag for option in words.options if (flag := _flag(option, flags)).startswith("-")]
    dropped = [_flag(Option(name), flags) for name in (*words.without, *(option.name for option in words.options))]
    dropped += [flag.split()[0] for flag in named] + ["--hard-margin"] * ("--C" in dropped)
    return " ".join([command_line(context, *dropped), *named])


def spelt(message: Warning | Exception | str, flags: Collection[str]) -> str:
    """The text of `message`. An option for which `flags` has nothing keeps its name."""
    parts = getattr(message, "parts", [str(message)])
    return "".join(_flag(part, flags) if isinstance(part, Option) else part for part in parts)


def _flag(option: Option, flags: Collection[str]) -> str:
    if (whole := _FLAGS.get(str(option), "")) in flags:
        return whole
    plain = "--" + option.name.replace("_", "-")
    flag = plain if plain in flags else _FLAGS.get(option.name, plain)
    if option.value is False:
        flag = f"--no-{flag[2:]}"
    if flag not in flags:
        return str(option)
    if flag == "--at" and isinstance(option.value, tuple):  # a point on a map is two words
        return " ".join([flag, *map(_typed, option.value)])
    return (
        flag if option.value is None or isinstance(option.value, bool) else f"{flag} {shell_word(_typed(option.value))}"
    )


def shell_word(word: str) -> str:
    """`word`, quoted where the user's shell needs it. That of Windows takes only double quotes."""
    quoted = shlex.quote(word)
    return '"' + word.replace('"', '""') + '"' if os.name == "nt" and quoted != word else quoted


def _typed(value: object) -> str:
    """A value as a flag takes it: a tuple of numbers is bounds, and other collections are lists."""
    match value:
        case (int() | float() as low, int() | float() as high) if isinstance(value, tuple):
            return f"{_typed(low)}:{_typed(high)}"
        case Mapping():
            return ",".join(f"{key}={_typed(each)}" for key, each in value.items())
        case list() | tuple():
            return ",".join(map(_typed, value))
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
