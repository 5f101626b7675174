"""The manual's examples run, print what the manual shows, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r'(?:\]\(|src="|href=")([^)"\s]+)')

README, *MANUAL = PAGES = ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))


def commands(language, block):
    """Each command's arguments, with the lines of output that a console block shows below it."""
    block = block.replace("\\\n", " ")
    for entry in re.split(r"^\$ ", block, flags=re.MULTILINE) if language == "console" else block.splitlines():
        line, _, shown = entry.removeprefix("uv run ").partition("\n")
        if line.startswith("pivotfit "):
            arguments = shlex.split(line, comments=True)[1:]
            if arguments[0] != "ask" and "--scheduler" not in arguments:  # these wait for people, or for a cluster
                yield arguments, shown.splitlines()


def words(text):
    """Without the layout, which depends on the terminal's width."""
    return " ".join(text.replace("─", "").split())


def prose(source):
    return BLOCK.sub("", source.read_text("utf-8"))


def anchors(source):
    headings = re.findall(r"^#+ (.*)", prose(source), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "source", [README, *(pytest.param(page, marks=pytest.mark.slow) for page in MANUAL)], ids=lambda page: page.name
)
@pytest.mark.filterwarnings("error::pivotfit.PivotfitWarning")
def test_examples(source, run, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(ROOT / "tests/samples/survey-v1.db", tmp_path / "survey.db")  # as `ask` would have left it
    monkeypatch.chdir(tmp_path)
    text, names = source.read_text("utf-8"), {"__name__": "__main__"}
    for match in BLOCK.finditer(text):
        language, block = match.groups()
        if language == "python":
            padding = "\n" * text.count("\n", 0, match.start(2))  # so that a traceback gives the page's line
            exec(compile(padding + block, source, "exec"), names)
        elif language in ("sh", "bash", "console"):
            for arguments, shown in commands(language, block):
                code, out, err = run(*arguments)
                assert code == 0, f"pivotfit {shlex.join(arguments)}\n{err}"
                warnings = [line for line in err.splitlines() if line.startswith("Warning: ")]
                assert len(warnings) == sum(line.startswith("Warning: ") for line in shown), warnings
                for line in shown:
                    for part in line.split("…"):  # which marks a cut
                        assert words(part) in words(out + err)


@pytest.mark.parametrize("source", PAGES, ids=lambda page: page.name)
def test_links(source):
    for link in LINK.findall(re.sub("`[^`]*`", "", prose(source))):
        if "://" not in link:
            name, _, anchor = link.partition("#")
            target = source.parent / name if name else source
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link
