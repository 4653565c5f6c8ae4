"""Every public name explains itself and its arguments, and the examples in docstrings are true."""

import dataclasses
import doctest
import inspect
import re
import sys

import pytest

import riskbounds
from riskbounds import losses, strategies

PUBLIC = {
    f"{package.__name__}.{name}": value
    for package in (riskbounds, losses, strategies)
    for name in package.__all__
    if inspect.isfunction(value := getattr(package, name)) or inspect.isclass(value)
}
# Users receive these, and never make them.
RECEIVED = ("Quantity", "Event", "Vector", "Matrix", "Sample", "Oracle", "Trace", "Chooser")


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_a_docstring_with_its_arguments(name):
    value = PUBLIC[name]
    assert value.__doc__
    assert not value.__doc__.startswith(f"{value.__name__}(")
    if inspect.isfunction(value) or (dataclasses.is_dataclass(value) and value.__name__ not in RECEIVED):
        text = " ".join(one.__doc__ or "" for one in getattr(value, "__mro__", [value]))
        parameters = [one for one in inspect.signature(value).parameters if not one.startswith("_")]
        assert [one for one in parameters if not re.search(rf"\b{one}\b", text)] == []


def test_the_examples_in_docstrings():
    names = {name: getattr(riskbounds, name) for name in riskbounds.__all__}
    modules = {sys.modules[value.__module__] for value in PUBLIC.values()}
    results = [doctest.testmod(module, extraglobs=names) for module in modules]
    assert sum(result.attempted for result in results) > 8
    assert sum(result.failed for result in results) == 0
