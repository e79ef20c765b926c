"""Waits that Ctrl-C can interrupt. Python runs no signal handler while a C call blocks."""

from ctypes import byref, c_uint64

from ._native import lib

_SLICE_MILLISECONDS = 100


def wait_for(handle: int) -> None:
    """Waits for a device, stream or event, so that a blocking call that follows returns at once.

    A failure is left for that call to report, in its own words.
    """
    unfinished = c_uint64()
    try:
        lib.cubind_wait(handle, _SLICE_MILLISECONDS, byref(unfinished))
        if unfinished.value:
            _wait_for_event(unfinished.value)
    finally:
        if unfinished.value:
            lib.cubind_release(unfinished.value)


def wait_to_read(device: int, stream: int) -> None:
    """Waits for all that a read on a stream, or on the default one for 0, comes after."""
    if not stream:
        wait_for(device)
        return
    # An idle stream still comes after the default stream's work, as an event in it does.
    event = c_uint64()
    try:
        if not lib.cubind_event_create(device, stream, byref(event)):
            _wait_for_event(event.value)
    finally:
        lib.cubind_release(event.value)


def _wait_for_event(event: int) -> None:
    busy = True
    while busy:
        again = c_uint64()
        try:
            lib.cubind_wait(event, _SLICE_MILLISECONDS, byref(again))
            busy = again.value != 0
        finally:
            lib.cubind_release(again.value)
