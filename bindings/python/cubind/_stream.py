"""Streams and timing events."""

from __future__ import annotations

from ctypes import byref, c_double, c_uint32
from typing import Any, Protocol, TypeAlias

from ._errors import TypeMismatchError
from ._handle import Resource, ask, call, integer, make
from ._native import lib
from ._speedups import Owner
from ._waiting import wait_for


class _HasCudaStream(Protocol):
    def __cuda_stream__(self) -> tuple[int, int]: ...


StreamLike: TypeAlias = _HasCudaStream | None


class Stream(Resource):
    """A queue of work. Two streams are unordered; work with no stream named is ordered with every stream."""

    __slots__ = ("_source",)

    def __init__(self, owner: Owner, source: object = None) -> None:
        super().__init__(owner)
        self._source = source

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, ask(lib.cubind_stream_native, self._handle)

    def synchronize(self) -> None:
        """Waits for the stream's work."""
        wait_for(self._handle)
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

    def record(self, stream: StreamLike = None) -> None:
        """Moves the event to the work queued so far."""
        call(lib.cubind_event_record, self._handle, stream_handle(stream))

    def synchronize(self) -> None:
        """Waits until the device has got that far."""
        wait_for(self._handle)
        call(lib.cubind_event_synchronize, self._handle)

    def seconds_since(self, start: Event) -> float:
        """The device's time between two events. Waits for both."""
        seconds = c_double()
        wait_for(_event_handle(start))
        wait_for(self._handle)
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


def native_stream(source: Any) -> int:
    """The CUstream of another library's stream object."""
    protocol = getattr(source, "__cuda_stream__", None)
    if protocol is not None:
        return integer((protocol() if callable(protocol) else protocol)[1], "a stream's handle")
    # PyTorch and CuPy had these before the protocol.
    if type(source).__module__.partition(".")[0] in ("torch", "cupy"):
        for name in ("cuda_stream", "ptr"):
            if hasattr(source, name):
                return integer(getattr(source, name), "a stream's handle")
    raise TypeMismatchError(
        f"a stream must be a Stream, None or an object with __cuda_stream__, not {type(source).__name__}. "
        "Wrap a raw handle with device.stream(handle)"
    )


_wrapped: dict[int, Stream] = {}


def as_stream(stream: object) -> Stream | None:
    """None for the default stream."""
    if stream is None or isinstance(stream, Stream):
        return stream
    native = native_stream(stream)
    if native in (0, 1):
        return None
    # Each entry keeps its source alive, so the driver cannot give that handle to another stream.
    wrapped = _wrapped.get(native)
    if wrapped is None:
        if len(_wrapped) >= 64:
            _wrapped.pop(next(iter(_wrapped)), None)
        wrapped = _wrapped[native] = Stream(make(lib.cubind_stream_wrap, 0, native), stream)
    return wrapped


def stream_handle(stream: object) -> int:
    """0 for the default stream."""
    resolved = as_stream(stream)
    return 0 if resolved is None else resolved._handle
