"""Calls into the library: one at a time, with Python's signals and exceptions carried across them."""
from __future__ import annotations

import ctypes
import signal
import sys
import threading
from typing import Any, Callable

from . import _native
from ._error import Error

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM, signal.SIGUSR1, signal.SIGUSR2)


class _Action:
    """What has happened on Python's side during one collective call.

    Python runs a signal's handler in the next callback, which cannot pass an exception on. So that exception
    waits here, fails the call on all ranks, and is raised afterwards.
    """

    def __init__(self) -> None:
        self.interruption: BaseException | None = None
        self.failure: BaseException | None = None  # Of a user's function.
        self.message = b""  # The library reads it after the callback has returned.
        self.in_function = False
        self._handlers: dict[int, Any] = {}

    def take_signals(self, suspend: Callable[[], None] | None) -> None:
        if threading.current_thread() is not threading.main_thread():
            return
        for number in _SIGNALS:
            handler = signal.getsignal(number)
            if callable(handler):
                self._handlers[number] = handler
                signal.signal(number, self._on_signal)
            elif number == signal.SIGUSR1 and handler == signal.SIG_DFL and suspend is not None:
                self._handlers[number] = handler
                signal.signal(number, lambda *_, ask=suspend: ask())

    def return_signals(self) -> None:
        for number, handler in reversed(self._handlers.items()):  # Ctrl-C's comes last, as it may raise.
            signal.signal(number, handler)

    def _on_signal(self, number: int, frame: Any) -> None:
        try:
            self._handlers[number](number, frame)
        except BaseException as error:
            self.interruption = error
            if self.in_function:
                raise


class Caller:
    """Owns a context's handle, and makes all calls on it and on its tables."""

    def __init__(self, handle: int) -> None:
        self.library = _native.library()
        self.handle = handle
        self._lock = threading.RLock()
        self._action: _Action | None = None
        self._unused_tables: list[int] = []
        self._watcher = _native.Watcher(self._watch)
        self.library.fanin_context_watch(handle, self._watcher, None)

    def __del__(self) -> None:
        self._free_unused()
        self.library.fanin_context_free(self.handle)

    def local(self, name: str, *arguments: Any) -> None:
        with self._lock:
            _native.check(getattr(self.library, "fanin_" + name)(*arguments))

    def collective(self, name: str, *arguments: Any, suspends: bool = False) -> None:
        with self._lock:
            outer, action = self._action, _Action()
            try:
                self._action = action
                action.take_signals(self._suspend if suspends else None)
                self.local(name, *arguments)
            except Error as error:
                if action.interruption is None:
                    raise error.with_traceback(None) from action.failure
            finally:
                self._action = outer
                action.return_signals()
                self._free_unused()
            if action.interruption is not None:
                raise action.interruption

    def free_table(self, handle: int) -> None:
        """The garbage collector may call this in the midst of an action, or in another thread."""
        self._unused_tables.append(handle)
        if self._lock.acquire(blocking=False):
            try:
                self._free_unused()
            finally:
                self._lock.release()

    def callback(self, work: Callable[..., None]) -> Callable[..., None]:
        """For a C function whose first parameter is `user`, and whose last one takes its error."""
        def call(_user: object, *arguments: Any) -> None:
            action = self._action
            assert action is not None
            try:
                try:
                    action.in_function = True
                    work(*arguments[:-1])
                finally:
                    action.in_function = False
                arguments[-1][0] = None
            except BaseException as error:
                if not isinstance(error, Exception):
                    action.interruption = error
                action.failure = error
                action.message = _native.message(_report(error))
                arguments[-1][0] = action.message
        return call

    def _suspend(self) -> None:
        self.library.fanin_context_suspend(self.handle)

    def _free_unused(self) -> None:
        while self._action is None and self._unused_tables:
            self.library.fanin_table_free(self._unused_tables.pop())

    def _watch(self, _user: object, progress: bytes, error: Any) -> None:
        if progress:
            show_progress(progress.decode(errors="replace"))
        interrupted = self._action is not None and self._action.interruption is not None
        error[0] = b"the job was interrupted" if interrupted else None


class TableHandle:
    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self._as_parameter_ = ctypes.c_void_p()
        self.place = ctypes.byref(self._as_parameter_)

    def __del__(self) -> None:
        if self._as_parameter_.value is not None:
            self.caller.free_table(self._as_parameter_.value)


def _report(error: BaseException) -> str:
    """The error as text, with the traceback starting at the user's function."""
    import traceback
    frames = error.__traceback__
    while frames is not None and frames.tb_frame.f_globals.get("__package__") == __package__:
        frames = frames.tb_next
    if frames is None and isinstance(error, Error):
        return str(error)
    lines = traceback.format_exception(type(error), error, frames)
    return "a function raised an exception:\n" + "".join(lines).rstrip()


def in_notebook() -> bool:
    return "ipykernel" in sys.modules


def show_progress(text: str) -> None:
    try:
        # A notebook knows the carriage return, but not the code that clears the rest of a line.
        sys.stderr.write(text.replace("\x1b[K", " " * 80) if in_notebook() else text)
        sys.stderr.flush()
    except (AttributeError, OSError, ValueError):
        pass  # A job does not fail for want of a standard error.
