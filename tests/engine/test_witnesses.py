import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riskbounds import InvalidInput, Options, check
from riskbounds.claims.outcomes import Status
from riskbounds.results import witnesses
from riskbounds.results.records import file_stem
from riskbounds.results.storage import decode, encode
from riskbounds.strategies import convex_problems, l1_ball_problems, strict_saddle_problems


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.one_of(convex_problems(nondegenerate=False), strict_saddle_problems(), l1_ball_problems()))
def test_an_instance_survives_json_bit_for_bit(instance):
    restored = decode(json.loads(json.dumps(encode(instance), allow_nan=False)))
    assert encode(restored) == encode(instance)
    assert restored.loss.constants == instance.loss.constants


@pytest.fixture(scope="module")
def document(paper):
    return check(paper["eq-54"], Options(effort="quick")).witness


@pytest.fixture
def edited(document, tmp_path):
    def write(edit):
        copy = json.loads(json.dumps(document))
        edit(copy)
        (tmp_path / "witness.json").write_text(json.dumps(copy))
        return tmp_path / "witness.json"

    return write


def declared(document):
    return document["arguments"]["problem"]["value"]["declared"]["value"]


def loss(document):
    return document["arguments"]["problem"]["value"]["family"]["value"]


def test_replay_trusts_nothing_that_the_file_says_about_the_result(edited):
    assert witnesses.replay(witnesses.read(edited(lambda _: None))).ratio > 1
    assert witnesses.replay(witnesses.read(edited(lambda d: declared(d).update(L1=4)))).ratio < 1
    assert (
        "problem is not a loss"
        in witnesses.read(edited(lambda d: d["arguments"].update(problem=3))).why_outside
    )
    concave = edited(lambda d: loss(d)["weights"].update(value=[[-0.5]]))
    assert witnesses.replay(witnesses.read(concave)).status is Status.EXCLUDED


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda d: d.pop("arguments"), "'arguments' is missing"),
        (lambda d: d.update(format=2), "format is 2"),
        (lambda d: d.update(claim="eq-999"), "unknown claim 'eq-999'"),
        (lambda d: d.update(scale_bound=-1), "scale_bound"),
        (lambda d: d["arguments"].pop("w0"), "eq-54 takes"),
        (lambda d: d["arguments"]["w0"].update(value=[7]), "outside W"),
        (lambda d: d["arguments"]["S"].update(type="os.system"), "unknown type"),
        (lambda d: d["arguments"]["S"]["value"]["counts"].update(value=[0]), "n must be a whole number"),
        (lambda d: declared(d).update(L1=0.25), "L1 = 0.25 is too small"),
        (lambda d: declared(d).update(lam=0), "lambda must be positive"),
        (lambda d: loss(d)["weights"].update(value=[[float("nan")]]), "weights must be finite"),
    ],
)
def test_a_damaged_witness_is_refused_in_one_line(edited, edit, cause):
    with pytest.raises(InvalidInput, match=cause) as refusal:
        witnesses.replay(witnesses.read(edited(edit)))
    assert "\n" not in str(refusal.value)


def test_any_id_gets_its_own_file_inside_the_folder():
    stems = [file_stem(name) for name in ("../up", "a/b", "a_b", "A-B", "a-b", "é", "x" * 500)]
    assert len({stem.lower() for stem in stems}) == len(stems)
    assert all(stem.replace("-", "").replace("_", "").isalnum() and len(stem) < 100 for stem in stems)


@pytest.fixture
def trap(tmp_path, monkeypatch):
    """Files that leave a trace when they are run: one above the current folder, and others in it."""
    (home := tmp_path / "home").mkdir()
    monkeypatch.chdir(home)
    for path in (tmp_path / "outside.py", home / "inside.py", home / "notes.txt", home / "test_inside.py"):
        path.write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    (home / "link.py").symlink_to(tmp_path / "outside.py")
    (home / "text.py").symlink_to(home / "notes.txt")
    return tmp_path / "ran"


TABLE = {"target": "y", "loss": "square", "radius": 1, "l2": 0, "standardize": False, "features": None}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"source": "../outside.py"}, "outside the current folder"),
        ({"source": __file__}, "outside the current folder"),
        ({"source": "link.py"}, "outside the current folder"),
        ({"source": "notes.txt"}, "not a .py file"),
        ({"source": "text.py"}, "not a .py file"),
        ({"source": "."}, "not a .py file"),
        ({"source": "gone.py"}, "cannot be found"),
        ({"source": "a\0.py"}, "not a valid witness"),
        ({"seed": "7"}, "seed cannot be"),
        ({"claim": None}, "claim cannot be"),
        ({"arguments": {"w0": {"type": "tuple", "value": [{"value": 1}]}}}, "'type' is missing"),
        ({"table": TABLE}, "'data' is missing"),
        ({"table": TABLE | {"data": "../outside.py"}}, "name the table with --data"),
    ],
)
def test_no_file_is_run_for_a_witness_that_is_unsound_or_points_elsewhere(edited, trap, changes, cause):
    with pytest.raises(InvalidInput, match=cause):
        witnesses.read(edited(lambda d: d.update({"source": "inside.py"} | changes)))
    assert not trap.exists()


@pytest.mark.parametrize(("source", "named"), [("inside.py", None), ("gone.py", Path("../outside.py"))])
def test_a_file_under_the_current_folder_or_named_by_the_user_is_run(edited, trap, source, named):
    with pytest.raises(InvalidInput, match="unknown claim"):
        witnesses.read(edited(lambda d: d.update(source=source)), named)
    assert trap.exists()


def test_a_table_elsewhere_is_read_once_the_user_names_it(edited, trap):
    (table := trap.with_name("data.csv")).write_text("x,y\n1,2\n3,5\n")
    path = edited(lambda d: d.update(table=TABLE | {"data": str(table)}))
    assert witnesses.read(path, data=table).claim.expected == "any"
