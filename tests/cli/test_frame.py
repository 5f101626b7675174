import socket
import sys
import warnings
from pathlib import Path

import pytest

from pivotfit import PivotfitError, PivotfitWarning
from pivotfit.cli import app
from pivotfit.cli.shared import options, workers
from pivotfit.cli.shared.status import Status

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("command", [command.name for command in app.build().registered_commands])
def test_help_has_an_example(run, command):
    code, out, _ = run(command, "--help")
    assert code == 0
    assert f"  pivotfit {command}" in out.partition("Example")[2]


def test_version(run):
    assert run("--version").out.startswith("pivotfit 0.")


def test_a_warning_is_one_line_and_ctrl_c_is_quiet(run, monkeypatch):
    def interrupted(*_, **__):
        warnings.warn("take care", PivotfitWarning, stacklevel=1)
        raise KeyboardInterrupt

    monkeypatch.setattr("pivotfit.learn_objective", interrupted)
    assert run("learn", "a.csv", "b.csv") == (130, "", "Warning: take care\n")


def test_names_are_split_at_commas_outside_quotes():
    assert options.names(["a, b", '"c, d",e', ""]) == ("a", "b", "c, d", "e")


def test_a_terminal_shows_progress_on_stderr(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    status = Status()
    status.show("Tracing [b]", 0.25)
    status.clear()
    out, err = capsys.readouterr()
    assert (out, "Tracing [b]" in err, "25%" in err) == ("", True, True)


def test_a_log_names_a_slow_task_once(capsys, monkeypatch):
    monkeypatch.setattr("pivotfit.cli.shared.status._PATIENCE", 0)
    status = Status()
    for _ in range(2):
        status.show("Compiling", None)
        for line in status._lines.values():
            line.join()
        status.show("Compiling", 1)
    assert capsys.readouterr() == ("", "Compiling...\n")


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(PivotfitError, match="uv sync --extra dask"), workers.workers(None, "tcp://127.0.0.1:1"):
        pass


def test_an_unreachable_scheduler(run, monkeypatch):
    monkeypatch.setattr("pivotfit.spreading._CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        code, _, err = run("learn", EXAMPLES / "items.csv", EXAMPLES / "comparisons.csv", "--scheduler", address)
    assert (code, err.count("\n")) == (1, 1)
    assert f"No Dask scheduler answers at {address}" in err


def test_a_scheduler_runs_the_work():
    from distributed import LocalCluster, get_worker
    from joblib import Parallel, delayed

    cluster = LocalCluster(
        n_workers=2, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, workers.workers(None, cluster.scheduler_address) as n_jobs:
        names = Parallel(n_jobs=n_jobs)(delayed(lambda: get_worker().name)() for _ in range(4))
        assert set(names) <= set(cluster.workers)
