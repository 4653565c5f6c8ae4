"""Every public name of the losses and the strategies explains itself."""

import pytest

from riskbounds import losses, strategies


@pytest.mark.parametrize("package", [losses, strategies])
def test_every_public_name_has_a_docstring(package):
    texts = {name: getattr(package, name).__doc__ for name in package.__all__}
    # A dataclass without one gets its signature.
    assert not [name for name, text in texts.items() if not text or text.startswith(f"{name}(")]
