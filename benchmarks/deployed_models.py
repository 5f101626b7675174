"""On simulated data: a saved model beside gradient boosting, and the memory of predicting from many levels."""

import pickle
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
import polars as pl
from measuring import in_new_process, peak_gib, timed
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline

import pivotfit as pf


def one_row_at_a_time(folder: Path) -> None:
    X = np.random.default_rng(0).normal(size=(5_000, 8))
    y = np.square(X[:, :3]).sum(axis=1) + X[:, 3] > 2.4
    model, peer = pf.PrototypeClassifier().fit(X, y), HistGradientBoostingClassifier().fit(X, y)
    pf.export_onnx(model, folder / "m.onnx")
    pf.export_c(model, folder / "m.c")
    size, peer_size = (folder / "m.c").stat().st_size, len(pickle.dumps(peer))
    print(f"C code: {size:,} bytes, {peer_size / size:.0f} times smaller than boosting's pickle")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session, rows = onnxruntime.InferenceSession(folder / "m.onnx", options), X[:500, None]
    feeds = [{each.name: row[:, [int(each.name[1:])]] for each in session.get_inputs()} for row in rows]
    slow = timed(lambda: [peer.predict(row) for row in rows])[0]
    in_python = timed(lambda: [model.predict(row) for row in rows])[0]
    in_onnx = timed(lambda: [session.run(["prediction"], feed) for feed in feeds])[0]
    print(f"One row: Python is {slow / in_python:.1f} times as fast as boosting, and ONNX {slow / in_onnx:.0f} times")


def peak_of_predicting(model: Path, table: Path) -> float:
    pf.predict(model, table)
    return peak_gib()


def many_levels(folder: Path, rows: int = 500_000) -> None:
    rng, words = np.random.default_rng(0), pl.Series([f"level {number}" for number in range(100)])
    table = pl.DataFrame({f"column {place}": words.gather(rng.integers(100, size=rows)) for place in range(10)})
    table.write_csv(folder / "rows.csv")
    model = make_pipeline(pf.TableEncoder(), pf.LPRegressor(lam=2)).fit(table[:1_500], rng.normal(size=1_500))
    pf.save(model, folder / "m.json")
    peak, whole = in_new_process(peak_of_predicting, folder / "m.json", folder / "rows.csv"), len(model[0].mean_) * rows
    print(f"{rows:,} rows of 10 × 100 levels: {peak:.2f} GiB, where the whole matrix takes {whole / 2**27:.1f} GiB")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        one_row_at_a_time(Path(folder))
        many_levels(Path(folder))


if __name__ == "__main__":
    main()
