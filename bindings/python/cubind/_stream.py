"""Streams and timing events."""

from __future__ import annotations

from ctypes import byref, c_double, c_uint32

from ._errors import TypeMismatchError
from ._handle import Resource, call
from ._native import lib


class Stream(Resource):
    """A queue of work. Two streams are unordered; work with no stream named is ordered with every stream."""

    __slots__ = ()

    def synchronize(self) -> None:
        """Waits for the stream's work."""
        call(lib.cubind_stream_synchronize, self._handle)

    def wait(self, event: Event) -> None:
        """Makes the stream's later work wait for an event."""
        call(lib.cubind_stream_wait, self._handle, _event_handle(event))

    @property
    def done(self) -> bool:
        """Whether the stream has no work left."""
        done = c_uint32()
        call(lib.cubind_stream_is_done, self._handle, byref(done))
        return bool(done)


class Event(Resource):
    """A point in a stream's work."""

    __slots__ = ()

    def record(self, stream: Stream | None = None) -> None:
        """Moves the event to the work queued so far."""
        call(lib.cubind_event_record, self._handle, stream_handle(stream))

    def synchronize(self) -> None:
        """Waits until the device has got that far."""
        call(lib.cubind_event_synchronize, self._handle)

    def seconds_since(self, start: Event) -> float:
        """The device's time between two events. Waits for both."""
        seconds = c_double()
        call(lib.cubind_event_elapsed, _event_handle(start), self._handle, byref(seconds))
        return seconds.value

    @property
    def done(self) -> bool:
        """Whether the device has got that far."""
        done = c_uint32()
        call(lib.cubind_event_is_done, self._handle, byref(done))
        return bool(done)


def _event_handle(event: object) -> int:
    if not isinstance(event, Event):
        raise TypeMismatchError(f"expected an Event, not {type(event).__name__}")
    return event._handle


def stream_handle(stream: object) -> int:
    """0 for the default stream."""
    if stream is None:
        return 0
    if not isinstance(stream, Stream):
        raise TypeMismatchError(f"a stream must be a Stream or None, not {type(stream).__name__}")
    return stream._handle
