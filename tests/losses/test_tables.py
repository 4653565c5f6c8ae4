import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from riskbounds.losses import InvalidInput, linear_model, minimize
from riskbounds.losses.custom import limits
from riskbounds.results.storage import decode, encode

CLEAN = "dose,age,Outcome\n1.5,30,yes\n-0.25,41,no\n2,19,yes\n"
ROW_NAMES = '"dose","age","Outcome"\n"7",1.5,30,"yes"\n"2",-0.25,41,"no"\n"3",2,19,"yes"\n'
REMARKS = 'dose,Remarks,age,Outcome\n1.5,"late, tired",30,yes\n-0.25,,41,no\n2,"two\nlines",19,yes\n'
FEATURES = [[-1.5, -30], [-0.25, 41], [-2, -19]]


def load(tmp_path, text, target="outcome"):
    (tmp_path / "data.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return linear_model(tmp_path / "data.csv", target, "logistic")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", ").replace("yes", "Yes ", 1),
        "Trial of 2026\n\n" + CLEAN.replace("no\n", "no\n\n,,\n"),
        CLEAN.replace("\n", ",\n"),
        ",dose,age,Outcome\n0,1.5,30,yes\n1,-0.25,41,no\n2,2,19,yes\n",
        CLEAN.replace("yes\n", "yes,\n").replace("no\n", "no,\n"),
        ROW_NAMES,
        ROW_NAMES.replace(",", " "),
        ROW_NAMES.replace(",", ";").replace(".", ","),
        ROW_NAMES.replace('"7"', "1").replace('"', "").replace(",", "\t"),
        "dose,age,Outcome\nAnn,1.5,30,yes\nBo,-0.25,41,no\nCy,2,19,yes\n",
        "The outcome by dose\n" + CLEAN,
        CLEAN.replace("dose,age", "400,410"),
    ],
    ids=[
        "clean",
        "Windows",
        "decimal commas",
        "tabs",
        "spaces and case",
        "title and empty rows",
        "trailing",
        "index",
        "trailing below the header only",
        "R",
        "R with spaces",
        "R with semicolons",
        "R without quotes",
        "words as row names",
        "target in the title",
        "numbers as feature names",
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, text):
    assert load(tmp_path, text).features.tolist() == FEATURES


def test_a_frame_and_an_array_give_the_same():
    frame = pd.DataFrame({"dose": [1.5, -0.25, 2], "age": [30, 41, 19], "outcome": [1, 0, 1]})
    assert linear_model(frame, "outcome", "logistic").features.tolist() == FEATURES
    assert (
        linear_model(frame[["dose", "age"]].to_numpy(), [1, 0, 1], "logistic").features.tolist() == FEATURES
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("Outcome", "result"), "no column 'outcome'; it has dose, age, result"),
        (CLEAN.replace("41", "old"), "row 3, column 'age': 'old' is not a finite number"),
        (CLEAN.replace("41", ""), "row 3, column 'age': the cell is empty"),
        (CLEAN.replace("41", '"1,041"'), "decimal comma or a thousands separator"),
        (
            CLEAN.replace(",", ";").replace(".", ",").replace("41", "1.041"),
            "decimal point or a thousands separator",
        ),
        (CLEAN.replace("41", "41,7"), "line 3"),
        (CLEAN.replace("no", "maybe") + "1,1,no\n", "needs two classes"),
        (CLEAN.replace("age", "Dose"), "two columns of the same name"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("41", "NA").replace("19", "NA"), "row 3, column 'age': 'NA' is not a finite number"),
        ("share,outcome\n5%,yes\n7%,no\n", "row 2, column 'share': '5%' is not a finite number"),
        ("name,outcome\nAnn,yes\nBo,no\n", "no feature is left.*name"),
        ("dose,outcome\n0.5,1,0\n0.7,0,1\n", "line 2 has 3 cells, but the header has 2"),
        ("dose,outcome,\n1,0.5,1\n2,0.7,0\n", "names may be one column off"),
        ('dose,outcome,note\n"1",0.5,1,\n"2",0.7,0,\n', "names may be one column off"),
        (ROW_NAMES.replace('"2",', ""), "line 2 has 4 cells"),
        (ROW_NAMES.replace("Outcome", "result"), "no column 'outcome'; it has dose, age, result"),
        (CLEAN.replace("Outcome", "last outcome"), "no column 'outcome'"),
        ("", "is empty"),
        (CLEAN.splitlines()[0], "needs a row"),
    ],
)
def test_a_bad_file_gets_its_cause(tmp_path, text, cause):
    with pytest.raises(InvalidInput, match=cause):
        load(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("2,0.5,7\n3,0.1,8\n4,0.9,6\n", "2"),
        ("2,0.5,7\n3,0.1,8\n4,0.9,6\n", "3"),
        ("2,0.5,7\n3,0.1,8\n4,0.9,6\n", "outcome"),
        ("2;0,5;NA\n3;0,1;8\n4;0,9;6\n", "2"),
        ("Ann,2,0.5\nBo,3,0.1\nCy,4,0.9\n", "2"),
        ("1.5,yes\n2,no\n3,yes\n4,no\n", "yes"),
    ],
)
def test_a_file_without_a_header_is_refused(tmp_path, text, target):
    with pytest.raises(InvalidInput, match="has no header: row 1 looks like data"):
        load(tmp_path, text, target)


def test_a_value_is_not_taken_for_the_name_of_a_column(tmp_path):
    with pytest.raises(InvalidInput, match="no column '30'; it has dose, age, Outcome"):
        load(tmp_path, CLEAN, "30")


@pytest.mark.parametrize("text", ["age,2020\n30,1\n41,0\n", ",0,1\n0,30,1\n1,41,0\n"])
def test_a_number_may_name_the_target_in_a_clear_header(tmp_path, text):
    assert load(tmp_path, text, text.split()[0].split(",")[-1]).features.tolist() == [[-30], [41]]


@pytest.mark.parametrize("text", [REMARKS, REMARKS.replace(",,", ",2,")])
def test_remarks_are_left_out_and_named(tmp_path, text):
    model = load(tmp_path, text)
    assert model.features.tolist() == FEATURES
    assert model.describe().endswith("features: dose, age; left out, as they do not hold numbers: Remarks")


def test_text_that_was_asked_for_is_an_error(tmp_path):
    (tmp_path / "data.csv").write_text(REMARKS)
    with pytest.raises(InvalidInput, match="row 2, column 'Remarks'"):
        linear_model(tmp_path / "data.csv", "outcome", "logistic", features=["dose", "remarks"])


def test_a_witness_keeps_the_names_and_an_older_one_opens_without(tmp_path):
    model = load(tmp_path, REMARKS)
    stored = json.loads(json.dumps(encode(model)))
    assert decode(stored).describe() == model.describe()
    del stored["value"]["feature_names"], stored["value"]["left_out"]
    assert decode(stored).features.tolist() == FEATURES


def test_a_workbook_is_named_as_one_whatever_its_suffix(tmp_path):
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w") as book:
        book.writestr("xl/workbook.xml", "<workbook/>")
    for content in ((tmp_path / "book.xlsx").read_bytes(), bytes.fromhex("d0cf11e0a1b11ae1")):
        with pytest.raises(InvalidInput, match="is a workbook"):
            load(tmp_path, content)


def test_too_many_rows_are_refused_before_they_are_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(pd, "read_csv", None)
    with pytest.raises(InvalidInput, match="may have 500,000 rows"):
        load(tmp_path, CLEAN + "1,2,no\n" * limits.MAX_ATOMS)


def test_standardizing_makes_no_intercept_of_a_constant_column():
    x = np.column_stack([np.full(7, 0.1), np.arange(7)])
    assert not linear_model(x, np.arange(7.0), standardize=True).features[:, 0].any()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('x,y,note\n1,2,fine\n3,5,"\n4,1,"\n6,6,d\n', "runs over the next rows"),
        ("x,y,note\n1,10,2,\n2,30,5,\n3,40,1,\n", "one column off"),
    ],
)
def test_a_file_that_could_lose_a_row_or_shift_a_column_is_refused(tmp_path, text, cause):
    with pytest.raises(InvalidInput, match=cause):
        load(tmp_path, text, "y")


def test_the_minima_of_similar_risks_lie_within_their_radii(rng):
    features, targets = rng.normal(size=(200, 3)), rng.normal(size=200)
    loss = linear_model(features, targets, "square", radius=4)
    frequencies = rng.multinomial(10**6, loss.probabilities, 6) / 10**6
    found = minimize(loss, frequencies)
    for row, point, radius in zip(np.sqrt(frequencies), found.points, found.radii, strict=True):
        exact = np.linalg.lstsq(features * row[:, None], targets * row)[0]
        assert np.linalg.norm(point - exact) <= radius < 1e-6
