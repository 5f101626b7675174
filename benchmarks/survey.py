"""How long an expert waits for the next question: alone, among 20 while the organiser's page refits, and while a
solver in pure Python is busy."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import httpx
import numpy as np
import polars as pl

import pivotfit as pf

WEIGHTS = np.arange(1, 11) / 55
EXPERTS = [f"e{k}" for k in range(1, 21)]


def waits(client: httpx.Client, link: str, count: int, thinking: float, seed: int) -> list[float]:
    """The seconds from each answer of a simulated expert to the next question. `thinking` is their mean pause."""
    rng, seconds = np.random.default_rng(seed), []
    question = client.get(f"{link}/state").json()["question"]
    for _ in range(count):
        time.sleep(rng.uniform(0, 2 * thinking))
        felt = WEIGHTS @ np.subtract(question["left"]["values"], question["right"]["values"]) + rng.normal(0, 0.3)
        answer = {"question": question["number"], "grade": int(np.sign(felt) * np.searchsorted([2, 5], abs(felt)))}
        start = time.perf_counter()
        question = client.post(f"{link}/answer", json=answer).raise_for_status().json()["question"]
        seconds.append(time.perf_counter() - start)
    return seconds


def panel_waits(client: httpx.Client, links: dict[str, str], thinking: float) -> list[float]:
    with ThreadPoolExecutor(len(EXPERTS)) as panel:
        work = [panel.submit(waits, client, links[name], 12, thinking, seed) for seed, name in enumerate(EXPERTS)]
        while wait(work, timeout=0.5).not_done:
            client.get(f"{links['organiser']}/state")
    return [seconds for expert in work for seconds in expert.result()]


def measure(links: dict[str, str]) -> None:
    with httpx.Client(trust_env=False, timeout=60) as client:
        alone = np.median(waits(client, links["e1"], 30, 0.1, seed=0))
        print(f"one expert: median wait {1000 * alone:.0f} ms")
        for name, thinking in (("an answer a second each", 1.0), ("with no pause", 0.0)):
            median, slow = np.quantile(panel_waits(client, links, thinking), [0.5, 0.95])
            print(
                f"20 experts and the organiser, {name}: median {1000 * median:.0f} ms "
                f"({median / alone:.1f} times one expert's), 95th percentile {1000 * slow:.0f} ms"
            )


def beside_a_solver() -> None:
    """The worst case: a function that holds the interpreter's lock throughout."""
    options, hurry = np.random.default_rng(0).uniform(0, 8, (8, 6, len(WEIGHTS))), True
    names, solving = [f"m{k}" for k in range(len(WEIGHTS))], Event()

    def solve(costs: dict[str, float]) -> dict[str, float]:
        while not hurry:
            solving.set()
        chosen = (options @ [costs[name] for name in names]).argmin(axis=1)
        return dict(zip(names, options[np.arange(len(options)), chosen].sum(axis=0), strict=True))

    with TemporaryDirectory() as folder, httpx.Client(trust_env=False, timeout=60) as client:
        db, medians = Path(folder, "survey.db"), []
        for source, metrics in (solve, names), (None, ()):
            with pf.ask(source, metrics=metrics, experts="e1", db=db, port=0) as survey:
                hurry = source is None
                waits(client, survey.links["e1"], 5, 0.0, seed=0)
                solving.wait()
                medians.append(np.median(waits(client, survey.links["e1"], 20, 0.2, seed=1)))
                hurry = True
    print(
        f"beside a busy solver: median {1000 * medians[0]:.0f} ms ({medians[0] / medians[1]:.1f} times that with none)"
    )


def main() -> None:
    values = np.random.default_rng(0).normal(10, 8, (200, len(WEIGHTS)))
    command = [sys.executable, "-c", "from pivotfit.cli import main; main()", "ask", "items.csv", "--port", "0"]
    with TemporaryDirectory() as folder:
        pl.DataFrame(values).with_row_index("id").write_csv(Path(folder, "items.csv"))
        with subprocess.Popen(
            [*command, "--expert", ",".join(EXPERTS)], cwd=folder, stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                measure(dict(server.stdout.readline().strip().split(": ") for _ in range(len(EXPERTS) + 1)))
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
    beside_a_solver()
