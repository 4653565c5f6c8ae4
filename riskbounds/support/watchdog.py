"""Stopping work that runs too long, in any thread. The work only notes the time at each of its steps."""

import contextlib
import ctypes
import signal
import sys
import threading
import time
from collections.abc import Callable

from riskbounds.support.options import TimeLimits

# The work may catch one interruption, so another follows after this many seconds.
_AGAIN = 0.25
_LONGEST_WAIT = 3600.0


class TimeUp(BaseException):
    """Not an Exception, so that an `except Exception` in the user's code lets it through."""


class _ThisThread(threading.local):
    watchdog: "Watchdog | None" = None


_this_thread = _ThisThread()


def next_step() -> None:
    """Start the clock of one evaluation. If the whole time is used up, this is the cleanest place to stop."""
    if watchdog := _this_thread.watchdog:
        watchdog.step_started = time.monotonic()
        if watchdog.step_started > watchdog.deadline:
            raise TimeUp


def pause() -> None:
    """Time does not count until `resume`. Pauses may nest."""
    if watchdog := _this_thread.watchdog:
        watchdog.pauses.append(time.monotonic())


def resume() -> None:
    if (watchdog := _this_thread.watchdog) and watchdog.pauses:
        if len(watchdog.pauses) == 1:
            lost = time.monotonic() - watchdog.pauses[0]
            watchdog.deadline += lost
            watchdog.step_started += lost
        watchdog.pauses.pop()


class Watchdog:
    def __init__(self, limits: TimeLimits) -> None:
        self.limits, self.step_started = limits, time.monotonic()
        self.deadline = self.step_started + limits.claim
        self.pauses: list[float] = []
        self.step_overran = False
        self._interrupted, self._over = False, threading.Event()
        self._cleanup = contextlib.ExitStack()

    def run[T](self, work: Callable[[], T], stopped: Callable[[TimeUp], T]) -> T:
        """What `work` gives, or else what `stopped` makes of the interruption. Nested work shares the outer limits."""
        if _this_thread.watchdog:
            return work()
        try:
            try:
                self._start()
                result = work()
            finally:
                self._stop()
            if self._interrupted:
                raise TimeUp
        except TimeUp as interruption:
            # It may have struck in the middle of the first stop.
            self._stop()
            return stopped(interruption)
        except Exception as error:
            # Compiled libraries turn an interruption into errors of their own.
            if not self._interrupted:
                raise
            return stopped(TimeUp().with_traceback(error.__traceback__))
        return result

    def _wait(self) -> float:
        """Seconds until the next look at the clock."""
        end = min(self.deadline + _AGAIN, self.step_started + self.limits.evaluation)
        return min(max(end - time.monotonic(), _AGAIN), _LONGEST_WAIT)

    def _due(self) -> bool:
        if self.pauses or self._over.is_set():
            return False
        now = time.monotonic()
        self.step_overran |= self.step_started + self.limits.evaluation <= min(now, self.deadline)
        if not self._interrupted and (self.step_overran or now >= self.deadline + _AGAIN):
            self._interrupted = True
            self._hush_lost_interruptions()
        return self._interrupted

    def _hush_lost_interruptions(self) -> None:
        """Python drops, with a complaint, one that strikes during garbage collection. The next one does its job."""
        complain = sys.unraisablehook
        self._cleanup.callback(setattr, sys, "unraisablehook", complain)
        sys.unraisablehook = lambda lost: lost.exc_type is TimeUp or complain(lost)

    def _start(self) -> None:
        _this_thread.watchdog = self
        main = threading.current_thread() is threading.main_thread()
        # A signal also ends a sleep or a wait, but only the main thread gets one, and a plugin may be using it.
        if main and hasattr(signal, "SIGALRM") and signal.getsignal(signal.SIGALRM) is signal.SIG_DFL:
            self._cleanup.callback(
                signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, self._on_alarm)
            )
            self._cleanup.callback(signal.setitimer, signal.ITIMER_REAL, 0)
            signal.setitimer(signal.ITIMER_REAL, self._wait())
        else:
            watcher = threading.Thread(target=self._watch, args=[threading.get_ident()], daemon=True)
            watcher.start()
            self._cleanup.callback(watcher.join)

    def _stop(self) -> None:
        self._over.set()
        _this_thread.watchdog = None
        self._cleanup.close()

    def _on_alarm(self, *_: object) -> None:
        if not self._over.is_set():
            signal.setitimer(signal.ITIMER_REAL, self._wait())
        if self._due():
            raise TimeUp

    def _watch(self, thread: int) -> None:
        while not self._over.wait(self._wait()):
            if self._due():
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(TimeUp))
