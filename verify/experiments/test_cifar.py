"""Appendix E.2, Figures 2 and 3: the training loss falls, and the generalization error and test loss level off."""

import pytest

from riskbounds.experiments.cifar.assertions import assert_observations
from riskbounds.experiments.cifar.data import Store
from riskbounds.experiments.cifar.recipe import GRID, Run
from riskbounds.pytest_plugin.configuration import report_folder
from riskbounds.report_folder import prepare_for_cifar
from riskbounds.support.errors import Refusal

pytestmark = pytest.mark.gpu


def _companions(request: pytest.FixtureRequest, run: Run, room: int) -> list[Run]:
    """The selected runs that share the GPU with this one. Their own tests then find them finished."""
    if hasattr(request.config, "workerinput"):
        return [run]
    calls = (getattr(item, "callspec", None) for item in request.session.items if item.path == request.path)
    selected = [call.params["run"] for call in calls if call]
    return selected[selected.index(run) // room * room :][:room]


@pytest.mark.parametrize("run", sorted(GRID, key=lambda run: run.depth), ids=lambda run: run.name)
def test_resnet(run: Run, request: pytest.FixtureRequest) -> None:
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs a CUDA GPU; `riskbounds reproduce cifar` trains on any device")
    from riskbounds.experiments.cifar.training import AT_ONCE, Trainer

    option, folder = request.config.option, report_folder(request.config)
    store = Store(option.riskbounds_cifar_data, option.riskbounds_cifar_mirror)
    runs = _companions(request, run, AT_ONCE)
    try:
        prepare_for_cifar(folder, runs)
        records = Trainer(folder, store, "cuda", option.riskbounds_cifar_plain).train(runs)
    except Refusal as refusal:
        raise pytest.fail.Exception(str(refusal), pytrace=False) from None
    assert_observations(records[runs.index(run)])
