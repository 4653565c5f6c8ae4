import contextlib
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from numba.core import event

from riskbounds import InvalidInput, Options, check, claim
from riskbounds.strategies import reals
from riskbounds.support import options
from riskbounds.support.options import TimeLimits


def here(function, *arguments):
    return function(*arguments)


def in_a_thread(function, *arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def catches_errors(a):
    while True:
        with contextlib.suppress(Exception):
            time.sleep(0.01)


def catches_everything_once(a):
    with contextlib.suppress(BaseException):
        catches_errors(a)
    return a * a <= a


def slow(a):
    time.sleep(0.05)
    return a * a <= a


@pytest.mark.parametrize("place", [here, in_a_thread])
@pytest.mark.parametrize("body", [catches_errors, catches_everything_once, slow])
def test_a_claim_stops_at_the_limit(place, body):
    result = place(check, claim("endless", a=reals(0, 1))(body), Options(effort="quick", time_limit=0.3))
    assert (result.verdict, result.fault, result.as_declared) == ("inconclusive", True, False)
    assert "time limit of 0.3 s" in result.reason


def test_a_strategy_that_hangs_is_stopped_and_the_alarm_is_put_back():
    before = signal.getsignal(signal.SIGALRM)
    endless = claim("draw", a=reals(0, 1).map(catches_errors))(slow)
    assert "time limit" in check(endless, Options(time_limit=0.3)).reason
    assert (signal.getsignal(signal.SIGALRM), signal.getitimer(signal.ITIMER_REAL)) == (before, (0, 0))


def test_by_default_one_evaluation_is_limited_and_a_long_search_is_not(monkeypatch):
    monkeypatch.setitem(options._TIME_LIMITS, "quick", TimeLimits(claim=60, evaluation=1))
    calls = []

    def hangs_late(a):
        calls.append(a)
        return slow(a) if len(calls) < 30 else catches_errors(a)

    result = check(claim("late", a=reals(0, 1))(hangs_late), Options(effort="quick"))
    assert len(calls) == 30
    assert "time limit of 1 s for one evaluation (test_time_limits.py, line " in result.reason


def test_compiling_does_not_count(monkeypatch):
    monkeypatch.setitem(options._TIME_LIMITS, "quick", TimeLimits(claim=60, evaluation=1))
    delays = [1.3]

    def compiles_first(a):
        while delays:
            with event.trigger_event("numba:compiler_lock"):
                time.sleep(delays.pop())
        return a * a <= a

    assert check(claim("cold", a=reals(0, 1))(compiles_first), Options(effort="quick")).verdict == "holds"


@pytest.mark.parametrize("limit", [0, -1, float("nan"), float("inf"), "60"])
def test_a_senseless_limit_is_refused(limit):
    with pytest.raises(InvalidInput, match="time_limit"):
        Options(time_limit=limit)
