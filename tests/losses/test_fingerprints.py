import numpy as np

from riskbounds.losses.custom.fingerprints import fingerprint

RATE, HISTORY = 0.05, []


def test_a_function_with_a_memory_of_its_own_has_no_fingerprint():
    count = 0

    def counting():
        nonlocal count
        count += 1

    assert fingerprint(lambda w: RATE * w) is not None
    assert fingerprint(counting) is fingerprint(lambda seen=HISTORY: seen) is fingerprint(np.ones(2)) is None
