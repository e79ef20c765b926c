"""Ctrl-C during a C call is raised once that call has returned, and must lose nothing that it gave."""

import signal

import numpy as np
import pytest

import cubind
from cubind import _native


@pytest.fixture
def interrupt(monkeypatch):
    """Sends Ctrl-C as a C function next returns."""

    def plan(name):
        function = getattr(_native.lib, name)

        def hooked(*arguments):
            monkeypatch.setattr(_native.lib, name, function)
            status = function(*arguments)
            signal.default_int_handler(signal.SIGINT, None)
            return status

        monkeypatch.setattr(_native.lib, name, hooked)
        return pytest.raises(KeyboardInterrupt)

    return plan


def test_a_name_that_was_just_claimed_is_free_again(host, interrupt):
    with interrupt("cubind_device_claim"):
        host.persistent("claimed", lambda: [1])
    assert host.persistent("claimed", lambda: [2]).read().tolist() == [2]
    host.forget("claimed")


def test_persistent_data_that_was_just_found_stays_until_it_is_forgotten(host, interrupt):
    before = host.statistics().bytes_in_use
    host.persistent("found", lambda: [1])
    with interrupt("cubind_device_claim"):
        host.persistent("found", lambda: [2])
    assert host.persistent("found", lambda: [3]).read().tolist() == [1]
    host.forget("found")
    assert host.statistics().bytes_in_use == before


def test_a_claim_that_is_refused_does_not_end_the_one_that_stands(host):
    def factory():
        with pytest.raises(cubind.ArgumentError, match="code that makes it"):
            host.persistent("nested", list)
        return [1]

    assert host.persistent("nested", factory).read().tolist() == [1]
    host.forget("nested")


def test_an_upload_is_freed(host, interrupt):
    before = host.statistics().bytes_in_use
    with interrupt("cubind_buffer_upload"):
        host.array(np.arange(4))
    assert host.statistics().bytes_in_use == before


def test_a_recording_that_has_just_begun_is_abandoned(host, interrupt):
    with interrupt("cubind_graph_begin"), host.record():
        pass
    assert host.array([1]).read().tolist() == [1]
