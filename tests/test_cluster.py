"""Work on a real Dask cluster of two workers on loopback. Workers in processes of their own are slow to start."""

import json
import os
import signal
import socket
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, Future, LocalCluster, get_task_stream
from joblib import parallel_config
from sklearn.datasets import make_blobs
from sklearn.model_selection import cross_val_score

import pivotfit as pf
from pivotfit import spreading
from pivotfit.cli import main
from pivotfit.progress import listening
from pivotfit.spreading import Work

EXAMPLES = Path(__file__).parents[1] / "examples"
PANEL = EXAMPLES / "items.csv", EXAMPLES / "comparisons.csv"
COSTS = "cost", "late_orders", "overtime_hours", "changeovers"
X, Y = make_blobs(150, centers=3, cluster_std=3.0, random_state=0)


@contextmanager
def local_client(**options):
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with (
        LocalCluster(threads_per_worker=1, **loopback, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module", params=["threads", pytest.param("processes", marks=pytest.mark.slow)])
def client(request):
    with local_client(n_workers=2, processes=request.param == "processes") as client:
        yield client


def tuned():
    model = pf.LPClassifierCV(gammas=[0.02, 0.1], cv=3).fit(X, Y == 0)
    return [model.gamma_, model.lam_, *model.cv_results_["mean_score"], *model.decision_function(X)]


def classes():
    return pf.LPClassifier(gamma=0.1).fit(X, Y).decision_function(X)


def regression():
    model = pf.LPRegressor(lam="cv").fit(X, X[:, 0] + Y)
    return [model.lam_, *model.coef_]


def resampled():
    return list(pf.learn_objective(*PANEL, minimize=COSTS).intervals().values())


def sized():
    return list(pf.learn_objective(*PANEL, minimize=COSTS, max_terms="auto").weights.values())


def nested():
    return cross_val_score(pf.LPClassifier(gamma=0.1), X, Y, cv=3)


def batches(stream):
    return sum(record["key"].startswith("batch_of__run") for record in stream.data)


@pytest.mark.parametrize("job", [tuned, classes, regression, resampled, sized, nested])
def test_the_workers_give_the_result_of_one_process(client, job):
    alone = job()
    with parallel_config(backend="dask", client=client), get_task_stream(client) as stream:
        spread = job()
    assert batches(stream) > 1
    np.testing.assert_allclose(spread, alone, rtol=1e-9, atol=1e-12)


@pytest.mark.slow
def test_the_command_line_uses_the_workers(client, capsys):
    def learned(*flags):
        with pytest.raises(SystemExit, match="0"):
            main(["learn", *map(str, PANEL), "--minimize", ",".join(COSTS), "--trust", "--json", *flags])
        return json.loads(capsys.readouterr().out)

    with get_task_stream(client) as stream:
        spread = learned("--scheduler", client.scheduler.address)
    assert batches(stream) > 1
    assert spread == learned()


def test_a_cluster_is_reached_by_its_address(client):
    alone = classes()
    with get_task_stream(client) as stream, pf.cluster(client.scheduler.address):
        spread = classes()
    assert batches(stream) > 1
    np.testing.assert_array_equal(spread, alone)


def test_data_is_not_sent_with_each_task(client):
    class Parcel:
        sent = 0

        def __reduce__(self):
            Parcel.sent += 1
            return bytes, (b"data",)

    def times_sent(n_tasks):
        before = Parcel.sent
        with parallel_config(backend="dask", client=client):
            found = Work(lambda data, k: data * k, Parcel()).spread("Testing", [(k,) for k in range(n_tasks)], None)
        assert found == [b"data" * k for k in range(n_tasks)]
        return Parcel.sent - before

    assert times_sent(40) == times_sent(1)


def test_workers_that_cannot_load_the_work_get_a_clear_error(client):
    class Foreign:
        def __reduce__(self):
            return __import__, ("a_package_that_is_not_installed",)

    with parallel_config(backend="dask", client=client), pytest.raises(pf.PivotfitError, match="on every worker"):
        Work(print, Foreign())


@pytest.mark.slow
@pytest.mark.parametrize("client", ["processes"], indirect=True)
@pytest.mark.parametrize("job", [tuned, resampled])
def test_killing_the_worker_that_holds_the_data_changes_nothing(client, job):
    alone, killed = job(), []

    def kill_once(task, done):
        if done and done < 1 and not killed:
            holder = next(held[0] for key, held in client.who_has().items() if key.startswith("partial") and held)
            killed.append(client.run(os.getpid)[holder])
            os.kill(killed[0], signal.SIGKILL)

    client.wait_for_workers(2, timeout=60)
    with parallel_config(backend="dask", client=client), listening(kill_once):
        spread = job()
    assert killed
    np.testing.assert_allclose(spread, alone, rtol=1e-9, atol=1e-12)


def test_cancelled_work_gets_a_clear_error():
    def cancel(task, done):
        if done:
            client.cancel([Future(key, client) for key in list(client.futures)])

    with (
        local_client(n_workers=2, processes=False) as client,
        parallel_config(backend="dask", client=client),
        listening(cancel),
        pytest.raises(pf.PivotfitError, match="cancelled the work"),
    ):
        Work(time.sleep).spread("Waiting", [(0.0,), (1.0,), (1.0,)], None)


def test_a_cluster_of_one_thread_gives_the_same_result():
    alone = classes()
    with local_client(n_workers=1, processes=False) as client, parallel_config(backend="dask", client=client):
        np.testing.assert_array_equal(classes(), alone)


@pytest.mark.slow
@pytest.mark.parametrize("job", [tuned, regression, resampled])
def test_local_processes_give_the_same_result(job):
    with parallel_config(backend="loky", n_jobs=2, max_nbytes=100):  # so that arrays arrive read-only, as large ones do
        spread = job()
    np.testing.assert_allclose(spread, job(), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("job", [tuned, classes])
def test_the_multiprocessing_backend_gives_the_same_result(job):
    alone = job()
    with parallel_config(backend="multiprocessing", n_jobs=2):
        np.testing.assert_allclose(job(), alone, rtol=1e-9, atol=1e-12)


def test_a_server_that_accepts_and_stays_silent_is_no_scheduler(monkeypatch):
    monkeypatch.setattr(spreading, "_CONNECT_SECONDS", 0.3)
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        pytest.raises(pf.InputError, match="No Dask scheduler answers"),
        pf.cluster(f"tcp://127.0.0.1:{server.getsockname()[1]}"),
    ):
        pass
