import numpy as np
import pandas as pd
import pytest

from riskbounds.losses import InvalidInput, linear_model
from riskbounds.losses.custom import black_box

CLEAN = "dose,age,Outcome\n1.5,30,yes\n-0.25,41,no\n2,19,yes\n"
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
        ("", "is empty"),
        (CLEAN.splitlines()[0], "needs a row"),
    ],
)
def test_a_bad_file_gets_its_cause(tmp_path, text, cause):
    with pytest.raises(InvalidInput, match=cause):
        load(tmp_path, text)


def test_too_many_rows_are_refused_before_they_are_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(pd, "read_csv", None)
    with pytest.raises(InvalidInput, match="may have 500,000 rows"):
        load(tmp_path, CLEAN + "1,2,no\n" * black_box.MAX_ATOMS)


def test_standardizing_makes_no_intercept_of_a_constant_column():
    x = np.column_stack([np.full(7, 0.1), np.arange(7)])
    assert not linear_model(x, np.arange(7.0), standardize=True).features[:, 0].any()
