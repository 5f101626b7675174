import json
from typing import ClassVar

import pytest
from hypothesis import given, strategies as st

from pivotfit import InputError
from pivotfit.storage import envelope
from pivotfit.storage.envelope import ModelRecord, read_record, write_record


class Line(ModelRecord):
    kind: ClassVar[str] = "line"

    name: str
    slopes: tuple[float, ...]


SOUND = {"format": "pivotfit", "kind": "line", "version": 1, "model": {"name": "a", "slopes": [1.5]}}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.json"


@given(name=st.text(), slopes=st.lists(st.floats(allow_nan=False, allow_infinity=False)).map(tuple))
def test_a_record_comes_back_exactly(path, name, slopes):
    write_record(path, record := Line(name=name, slopes=slopes))
    assert read_record(path, [Line]) == record


def test_the_layout_is_fixed(path):
    write_record(path, Line(name="a", slopes=(1.5,)))
    assert json.loads(path.read_text()) == SOUND


def changed(**fields):
    return json.dumps(SOUND | fields).encode()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not a pivotfit model"),
        (b"\x80\x04\x95pickle", "not a pivotfit model"),
        (b"[1]", "not a pivotfit model"),
        (changed(format="other"), "not a pivotfit model"),
        (changed()[:-9], "damaged"),
        (changed()[:-1] + b', "deep": ' + b"[" * 100_000, "damaged"),
        (changed(version=2, novelty=1), "newer pivotfit"),
        (changed(version=2, model=[]), "newer pivotfit"),
        (changed(version=True), "damaged"),
        (changed(version=0), "damaged"),
        (changed(kind="circle\x1b"), r'unknown kind "circle\x1b"'),
        (changed(model={"name": "a"}), "slopes: Field required"),
        (changed(model={"name": "a", "slopes": ["1"]}), "slopes.0"),
        (changed(model={"name": "a", "slopes": [float("nan")]}), "finite"),
        (changed(model={"name": "a", "slopes": [10**400]}), "damaged"),
        (changed(model={"name": "\ud800", "slopes": []}), "damaged"),
        (changed(model={"name": "a", "slopes": [], "more": 1}), "more"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_its_cause(path, data, message):
    path.write_bytes(data)
    with pytest.raises(InputError) as error:
        read_record(path, [Line])
    assert message in str(error.value)


def test_a_byte_order_mark_does_no_harm(path):
    path.write_bytes(b"\xef\xbb\xbf" + changed())
    assert read_record(path, [Line]).slopes == (1.5,)


def test_the_limit_on_size(path, monkeypatch):
    path.write_bytes(changed())
    monkeypatch.setattr(envelope, "MAX_MODEL_BYTES", 20)
    with pytest.raises(InputError, match="limit"):
        read_record(path, [Line])
    with pytest.raises(InputError, match="limit"):
        write_record(path, Line(name="a", slopes=()))
