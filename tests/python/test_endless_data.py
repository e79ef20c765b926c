"""Host data that contains itself, or that has no end, is uploaded as a cycle or refused."""

import collections
import textwrap

import numpy as np
import pytest

SOURCE = "struct Node { int value; Node* next; }; __device__ Node* head;"

# In a process with little memory and processor time, so that a failure ends.
PRELUDE = f"""
import collections, collections.abc, functools, resource
import numpy as np, pytest, cubind

dev = cubind.device("host")
mod = dev.compile({SOURCE!r})
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**29,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

def endless(wrap, base=collections.abc.Sequence):
    class Endless(base):
        def __len__(self): return 2
        def __getitem__(self, index): return [wrap(Endless()), wrap(Endless())][index]
        def __iter__(self): return (self[index] for index in range(2))
    return Endless()

class Chain(collections.abc.Mapping):
    def __len__(self): return 2
    def __iter__(self): return iter(["value", "next"])
    def __getitem__(self, key): return 1 if key == "value" else Chain()

class Remembering(collections.abc.Sequence):
    items = functools.cached_property(lambda self: [Remembering()])
    def __len__(self): return 1
    def __getitem__(self, index): return self.items[index]

def holding_itself(shape):
    array = np.empty(shape, object)
    for index in np.ndindex(shape):
        array[index] = array
    return array

twice = []
twice += [twice, twice]
queue = collections.deque()
queue += [queue, queue]

def refused(data):
    for send in (
        dev.array,
        lambda data: dev.array(data, "int"),
        lambda data: dev.jagged([data]),
        lambda data: dev.jagged([data], "int"),
        lambda data: mod.update({{"head": data}}),
    ):
        with pytest.raises(cubind.Error) as caught:
            send(data)
        assert not isinstance(caught.value, MemoryError)
"""


@pytest.mark.parametrize(
    "cases",
    [
        "twice, (twice, twice), [queue], [[], twice], [1, twice], [[1, 1], twice]",
        "holding_itself((1,)), holding_itself((2, 2)), [holding_itself((2,))]",
        "holding_itself(()), [holding_itself(())]",
        "collections.UserString('ab'), [collections.UserString('ab')], Chain()",
        "endless(lambda x: x), [endless(lambda x: x)], endless(lambda x: x, list), Remembering()",
        "endless(lambda x: [x]), endless(lambda x: (1, x)), endless(lambda x: {'next': x})",
    ],
    ids=["lists", "object-arrays", "no-axes", "strings-and-mappings", "sequences", "wrapped-sequences"],
)
def test_data_without_end_is_refused(python, cases):
    result = python(PRELUDE + f"for data in [{cases}]: refused(data)")
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("shape", [(), (1,)])
def test_a_record_array_that_points_to_itself_is_a_cycle(python, shape):
    script = f"""
        node = np.empty({shape}, [("value", "i4"), ("next", object)])
        node["value"] = 7
        node["next"][(0,) * node.ndim] = node
        mod["head"] = node
        head = mod["head"].reshape(())
        assert head["value"].read() == 7
        assert head["next"].read().address == head.address
        """
    result = python(PRELUDE + textwrap.dedent(script))
    assert (result.returncode, result.stderr) == (0, "")


def test_a_chain_of_stored_containers_of_any_class_has_no_limit(host):
    mod, node = host.compile(SOURCE), None
    for value in range(3000):
        node = collections.deque([collections.UserDict(value=value, next=node)])
    mod["head"] = node
    mod["head"] = mod.symbol("head").read(deep=True)
    assert mod.symbol("head").read(deep=True)[0]["next"][0]["value"] == 2998


def test_containers_that_are_made_on_demand_go_1024_deep(host):
    class Countdown(collections.UserDict):
        def __getitem__(self, key):
            value = self.data["value"]
            return value if key == "value" else Countdown(value=value - 1, next=None) if value else None

    mod = host.compile(SOURCE)
    mod["head"] = Countdown(value=1024, next=None)
    assert mod.symbol("head").read(deep=True)["next"]["value"] == 1023
    with pytest.raises(ValueError, match=r"'head': a Countdown .* 1024 deep"):
        mod["head"] = Countdown(value=1025, next=None)


def test_arrays_of_no_axes_go_64_deep(host):
    def wrapped(value):
        array = np.empty((), object)
        array[()] = value
        return array

    def nested(depth):
        return wrapped(nested(depth - 1)) if depth else 5

    assert host.array([nested(64), nested(64)], "int").read().tolist() == [5, 5]
    with pytest.raises(ValueError, match="64"):
        host.array(nested(65), "int")
