"""Each survey here is real, on a free loopback port: `pf.ask` in this process, or `pivotfit ask` in its own."""

import os
import signal
import subprocess
import sys
import time
import warnings
from contextlib import ExitStack

import httpx
import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

import pivotfit as pf
from pivotfit.survey.results import fit_of
from pivotfit.tables.survey.export import read_survey

expect.set_options(timeout=30_000)

METRICS = ("cost", "quality", "speed")
WEIGHTS = np.array([-0.5, 0.3, 0.2])


ITEMS = pl.DataFrame(
    {"id": [f"p{k}" for k in range(30)]}
    | dict(zip(METRICS, np.random.default_rng(0).integers(0, 100, (30, 3)).T, strict=True))
)


class Client:
    """Plays the experts and the organiser of the survey in `folder`."""

    def __init__(self, folder, client, links):
        self.folder, self.client, self.links = folder, client, links
        self.port = httpx.URL(links["organiser"]).port

    def get(self, name, route="state"):
        return self.client.get(f"{self.links[name]}/{route}")

    def post(self, name, route, **body):
        return self.client.post(f"{self.links[name]}/{route}", json=body)

    def answer(self, name, count, weights=WEIGHTS):
        """Answer as a simulated expert with the weights above, and return the confirmed answers."""
        question, confirmed = self.get(name).json()["question"], []
        for _ in range(count):
            lead = weights @ np.subtract(question["left"]["values"], question["right"]["values"])
            grade = int(np.sign(lead) * np.searchsorted([3, 15], abs(lead)))
            reply = self.post(name, "answer", question=question["number"], grade=grade).raise_for_status()
            confirmed.append((name, question["left"]["id"], question["right"]["id"], grade))
            question = reply.json()["question"]
        return confirmed

    def exported(self, name=None):
        table = pl.read_csv(self.get("organiser", "comparisons.csv").content).drop("answered_at")
        return [row for row in table.rows() if name in (None, row[0])]

    def results(self):
        """The organiser's state, once it rests on every answer."""
        for _ in range(1200):
            if not (state := self.get("organiser").json())["refitting"]:
                return state
            time.sleep(0.1)
        raise TimeoutError

    def stop(self, how=signal.SIGKILL):
        """Returns what the command wrote after the links."""
        os.kill(self.process.pid, how)
        return "".join(self.process.communicate(timeout=30))


@pytest.fixture(autouse=True)
def quiet_fits():
    """The organiser's page shows a fit's warnings."""
    warnings.filterwarnings("ignore", category=pf.PivotfitWarning, module="pivotfit.survey.results")


@pytest.fixture(scope="session")
def http():
    with httpx.Client(trust_env=False, timeout=60, limits=httpx.Limits(max_keepalive_connections=0)) as client:
        yield client


@pytest.fixture
def items():
    return ITEMS


@pytest.fixture
def start(tmp_path, http):
    """Starts `pivotfit ask` on tmp_path/items.csv, which holds 30 simulated items unless the test replaces it."""
    ITEMS.write_csv(tmp_path / "items.csv")

    def start(*arguments, items="items.csv"):
        command = [sys.executable, "-m", "pivotfit", "ask", "--port", "0", *filter(None, [items]), *map(str, arguments)]
        process = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        stack.enter_context(process)
        stack.callback(process.kill)
        links = {}
        while "organiser" not in links:
            line = process.stdout.readline()
            assert line, process.stderr.read()
            links.update([line.strip().rsplit(": ", 1)])
        survey = Client(tmp_path, http, links)
        survey.process = process
        return survey

    with ExitStack() as stack:
        yield start


@pytest.fixture
def serve(tmp_path, http, monkeypatch):
    """Calls `pf.ask`, by default on 30 simulated items. A second call restarts the survey at the same address."""
    port = 0

    def fit_here(database, **options):  # a process for each fit takes seconds to start; `start` and `survey` have them
        return fit_of(read_survey(database), **options)

    for module in "overview", "solving":
        monkeypatch.setattr(f"pivotfit.survey.{module}.fit_apart", fit_here)

    def serve(source=ITEMS, **options):
        nonlocal port
        stack.close()
        running = stack.enter_context(pf.ask(source, db=tmp_path / "survey.db", port=port, **options))
        survey = Client(tmp_path, http, running.links)
        survey.running, port = running, survey.port
        return survey

    with ExitStack() as stack:
        yield serve


@pytest.fixture(scope="session")
def survey(tmp_path_factory, http):
    """One running survey, with the experts e1 to e40. Tests take theirs from `expert`."""
    folder, experts = tmp_path_factory.mktemp("survey"), [f"e{k}" for k in range(1, 41)]
    with pf.ask(ITEMS, experts=experts, minimize="cost", questions=3, db=folder / "survey.db", port=0) as running:
        yield Client(folder, http, running.links)


@pytest.fixture(scope="session")
def expert(survey):
    """Gives an expert who has answered nothing yet."""
    return iter(list(survey.links)[:-1]).__next__
