"""A user's own losses and algorithms in witnesses."""

import json
from dataclasses import dataclass

import numpy as np
import pytest

import riskbounds
from riskbounds import GD, InvalidInput, Options, StepFunction, check
from riskbounds.claims.loading import load_claims
from riskbounds.losses import Instance, RankOne, l1_ball
from riskbounds.results import witnesses
from riskbounds.results.storage import decode, encode

CLAIM = """
from dataclasses import dataclass

from hypothesis import strategies as st

import riskbounds
from riskbounds.losses import Instance, RidgeLoss, box


class GD(riskbounds.GD):
    def update(self, w, g, state, c):
        return w - FACTOR * c.eta * g, state


@dataclass(eq=False)
class Bowl(RidgeLoss):
    label: str = ""


bowl = Bowl(box([8]), [1], ("square",), [[1]], [0], [[1]], label="mine")


@riskbounds.claim("descends", f=bowl, method=st.just(GD(1.0, [1.0])))
def test_descends(f, method):
    return f.gap(method.run(f, 1)) <= f.gap([1.0])
"""


def through_json(value):
    return decode(json.loads(json.dumps(encode(value))))


def claim_file(folder, factor):
    folder.mkdir()
    (folder / "test_mine.py").write_text(CLAIM.replace("FACTOR", str(factor)))
    return folder / "test_mine.py"


def test_a_witness_finds_the_classes_of_its_own_file_under_any_module_name(tmp_path):
    first, second = claim_file(tmp_path / "first", 3), claim_file(tmp_path / "second", 4)
    result = check(load_claims(first, "some.package.name")["descends"], Options(effort="quick"))
    (stored := tmp_path / "witness.json").write_text(json.dumps(result.witness))
    read = [witnesses.read(stored, file) for file in (first, second, first)]
    assert [witnesses.replay(one).ratio for one in read] == pytest.approx([4, 9, 4])
    assert read[0].arguments["f"].loss.label == "mine"

    first.write_text(first.read_text().replace("class GD(", "class Other(").replace("just(GD", "just(Other"))
    with pytest.raises(InvalidInput, match="no longer defines or imports a loss or algorithm class 'GD'"):
        witnesses.read(stored, first)


@pytest.mark.parametrize("name", ["GD", "SGD", "HeavyBall", "Nesterov", "Adam", "AMSGrad", "RMSprop"])
def test_a_built_in_optimizer_is_stored_with_its_defaults(name):
    method = getattr(riskbounds, name)(0.5)
    assert encode(method)["type"] == name
    assert vars(through_json(method)) == vars(method)


def test_a_subclass_of_a_saddle_family_is_found_by_name():
    class Saddle(RankOne):
        pass

    saddle = Saddle(
        masses=[1], domain=l1_ball(1, 3), spectrum=[1], basis=[[1]], matrix_noise=[[0]], slope_noise=[[0]]
    )
    restored = through_json(Instance(saddle))
    assert (type(restored.family), restored.loss.constants) == (Saddle, saddle.loss.constants)


def test_the_fields_of_a_subclass_come_back_as_they_were():
    class Masked(GD):
        chosen: np.ndarray | None = None

    class Bold(riskbounds.ERM):
        pass

    assert through_json(Masked(1, chosen=np.array([0, 2]))).chosen.dtype == int
    assert type(through_json(Bold(2.0))) is Bold


class Extra(GD):
    def __init__(self, lr, boost=1, **others):
        super().__init__(lr, **others)
        self.boost = boost


class Narrow(GD):
    def __init__(self, lr):
        super().__init__(lr)


@dataclass
class Doubling(GD):
    def __post_init__(self):
        self.lr *= 2


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (GD(1, schedule=lambda k: 1), "GD.schedule: cannot store a function"),
        (StepFunction(print), "cannot store a StepFunction"),
        (Extra(1, 2), "its argument boost is not a dataclass field"),
        (Narrow(1), "must take all of its fields"),
        (Doubling(1), "changes the field lr"),
    ],
)
def test_what_could_not_be_built_again_is_refused(value, cause):
    with pytest.raises(InvalidInput, match=cause):
        encode(value)


def test_one_name_for_two_classes_is_refused():
    def made():
        class Twin(GD):
            pass

        return Twin(1)

    twins = made(), made()
    with pytest.raises(InvalidInput, match="several classes"):
        through_json(twins[0])


@pytest.mark.parametrize("name", ["pathlib:Path", "step_function:StepFunction", "Options"])
def test_no_other_class_is_built(name):
    with pytest.raises(InvalidInput, match="no longer defines"):
        decode({"type": "subclass", "class": name, "value": {}})


class Signed(riskbounds.GD):
    sign = 1.0


def test_what_replay_would_not_bring_back_is_refused_when_it_is_stored():
    def made(sign):
        class Made(riskbounds.GD):
            factor = sign

        return Made(1.0)

    (method := Signed(1.0)).sign = -1.0
    with pytest.raises(InvalidInput, match="its attribute sign is not a dataclass field"):
        encode(method)
    both = made(1), made(-1)
    with pytest.raises(InvalidInput, match="several classes"):
        encode(both)
