import json
import socket
from pathlib import Path

import pytest

ITEMS = Path(__file__).parents[3] / "examples" / "items.csv"


@pytest.fixture
def ask(run, tmp_path, monkeypatch):
    """`pivotfit ask` up to the point where it would serve."""
    monkeypatch.setattr("pivotfit.Survey.wait", lambda survey: None)
    return lambda *arguments: run("ask", ITEMS, "--expert", "e1", "--db", tmp_path / "s.db", "--port", 0, *arguments)


def test_links_start_with_the_public_url(ask):
    result = ask("--expert", "[red]e2", "--public-url", "https://example.org/survey/", "--minimize", "Late Orders")
    assert [line[:-40] for line in result.out.splitlines()] == [
        "e1: https://example.org/survey/expert/",
        "[red]e2: https://example.org/survey/expert/",
        "organiser: https://example.org/survey/organiser/",
    ]
    assert "lower is better for late_orders" in result.err


def test_learn_reads_the_database(run):
    result = run("learn", Path(__file__).parents[2] / "samples" / "survey-v1.db", "--json", "--no-trust")
    assert json.loads(result.out)["weights"] == pytest.approx({"cost": 0.5, "quality": 0.3, "speed": 0.2}, abs=0.03)


def test_a_port_in_use_is_refused_before_the_database_is_touched(ask, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = ask("--port", taken.getsockname()[1])
    assert result.code == 1
    assert "give another --port" in result.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("--public-url", "example.org"), "Give an address like"), (("--grades", "better"), "two or more grades")],
)
def test_bad_options(ask, arguments, message):
    result = ask(*arguments)
    assert (result.code, result.out) == (1, "")
    assert message in result.err
