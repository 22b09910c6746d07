"""Ending a command on Ctrl-C or a kill: within a second, tidily, and without a traceback."""

import atexit
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from simmel.core.files import remove_drafts

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_GRACE = 0.7
"""Seconds in which a command may stop by itself. One that is inside the compiler does not even hear the signal."""


@contextmanager
def stoppable() -> Iterator[None]:
    """Each of the signals acts as Ctrl-C does, unless it is being ignored. The status is 128 plus its number."""
    received: list[int] = []

    def interrupt(number: int, _frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    def report(lost: Any, usual: Any = sys.unraisablehook) -> None:
        if not received:
            usual(lost)

    atexit.register(_leave, status := list[int]())
    with ExitStack() as undo:
        if hasattr(os, "register_at_fork"):  # a program's own workers take signals in the usual way
            os.register_at_fork(after_in_child=undo.close)
        for number in _SIGNALS:
            if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                undo.callback(signal.signal, number, signal.signal(number, interrupt))
        undo.callback(setattr, sys, "unraisablehook", sys.unraisablehook)
        sys.unraisablehook = report
        undo.enter_context(_watched())
        try:
            yield
        except BaseException as error:  # a library may have turned the interruption into any other error
            if received and not (isinstance(error, SystemExit) and not error.code):
                status.append(128 + received[0])
                sys.exit(status[0])
            raise


def _leave(status: list[int]) -> None:
    """Taking the interpreter apart would crash a library's threads that were cut off in their work, such as JAX's."""
    if status:
        os._exit(status[0])


@contextmanager
def _watched() -> Iterator[None]:
    """A thread hears of each signal at once, through a socket, and ends the process if the command does not."""
    (ours, theirs), ended = socket.socketpair(), threading.Event()
    ours.setblocking(False)
    usual = signal.set_wakeup_fd(ours.fileno())
    threading.Thread(target=_watch, args=(theirs, ended), daemon=True).start()
    try:
        yield
    finally:
        signal.set_wakeup_fd(usual)
        ours.close()
        if all(thread.daemon or thread is threading.current_thread() for thread in threading.enumerate()):
            ended.set()


def _watch(signals: socket.socket, ended: threading.Event) -> None:
    with signals:
        while heard := signals.recv(1):
            if heard[0] in _SIGNALS and not ended.wait(_GRACE):
                remove_drafts()
                os.write(2, b"\x1b[?25h" * os.isatty(2))  # a progress bar hides the cursor
                os._exit(128 + heard[0])
