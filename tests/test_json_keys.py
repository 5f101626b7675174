"""The keys of each command's JSON are a promise, and json_keys.txt lists them. Run this file to add the new ones."""

import io
import json
import re
import shlex
import shutil
import tempfile
from contextlib import chdir, redirect_stdout, suppress
from pathlib import Path

import pytest

import pivotfit as pf
from pivotfit.cli import main

TESTS = Path(__file__).parent
PINNED = TESTS / "json_keys.txt"
EXAMPLES = TESTS.parent / "examples"

# Metrics, items, experts and columns appear as keys too. They are the user's words, and are listed as *.
USERS_WORDS = {
    word
    for name in ("items.csv", "comparisons.csv", "deliveries.csv", "moons.csv", "plan.lp")
    for line in (EXAMPLES / name).read_text("utf-8").splitlines()
    if not line.lstrip().startswith("\\")
    for word in re.findall(r"[\w-]+", line)
} - {"id", "expert", "left", "right", "grade", "label", "score"}
# Under these keys, all are the user's: levels, values, experts, or a program's columns.
KEYED_BY_USER = re.compile(
    r".*\b((points|point_intervals)(\.\*)?|\w*(weights|shares)|agreement|boundaries|metrics|solution)"
    r"|trust\.\w*intervals|differences"
)


def pinned():
    """Each command with its keys, such as `pieces[].start`."""
    blocks = (block.splitlines() for block in PINNED.read_text("utf-8").split("\n\n"))
    return {command: {key.strip() for key in keys} for command, *keys in blocks}


def keys_of(value, path=""):
    if isinstance(value, list):
        return {key for each in value for key in keys_of(each, path + "[]")}
    if not isinstance(value, dict):
        return set()
    words = value.keys() if KEYED_BY_USER.fullmatch(path) else USERS_WORDS
    paths = {key: f"{path}.{'*' if key in words else key}".lstrip(".") for key in value}
    return {key for name, inner in paths.items() for key in {inner} | keys_of(value[name], inner)}


def printed_keys(command):
    with tempfile.TemporaryDirectory() as folder, chdir(folder), redirect_stdout(io.StringIO()) as output:
        shutil.copytree(EXAMPLES, ".", dirs_exist_ok=True)
        shutil.copytree(TESTS / "samples", "samples")
        if "objective.json" in command:
            costs = ["cost", "late_orders", "overtime_hours", "changeovers"]
            pf.learn_objective("items.csv", "comparisons.csv", minimize=costs).save("objective.json")
        for step in command.split(" && "):
            start = output.tell()
            with suppress(SystemExit):
                main([*shlex.split(step), "--json"])
    return keys_of(json.loads(output.getvalue()[start:]))


@pytest.mark.slow
@pytest.mark.parametrize("command", pinned())
def test_no_released_key_is_gone(command):
    assert pinned()[command] - printed_keys(command) == set()


if __name__ == "__main__":
    blocks = ("\n    ".join([command, *sorted(keys | printed_keys(command))]) for command, keys in pinned().items())
    PINNED.write_text("\n\n".join(blocks) + "\n", "utf-8")
