"""For generated structs, the compiler's own field accesses must find the values that were sent."""

import os
import random

import numpy as np
import pytest
from struct_generator import PRELUDE, make_struct

STRUCTS_PER_MODULE = 6


def kernels(index, definitions, sample):
    name = sample.declarator.split()[0]
    probes = "".join(
        f"  *out++ = (long long)({expression.replace('{}', 's')});\n" for expression, _ in sample.probes
    )
    return f"""{definitions}
__device__ void probe(long long* out, const {name}& s) {{\n{probes}}}
__constant__ {name} symbol{index};
__global__ void by_symbol{index}(long long* out) {{ probe(out, symbol{index}); }}
__global__ void by_value{index}(long long* out, char, {name} s) {{ probe(out, s); }}
__global__ void by_pointer{index}(long long* out, const {name}* s) {{ probe(out, s[1]); }}
"""


def assert_read_back(result, sent):
    if isinstance(sent, (dict, list)):
        for key in sent if isinstance(sent, dict) else range(len(sent)):
            assert_read_back(result[key], sent[key])
    elif not isinstance(sent, str):
        assert result == sent


def check(dev, mod, index, sample):
    expected = [value % 2**64 for _, value in sample.probes]
    out = dev.empty(len(expected), "long long")

    def seen(kernel, *arguments):
        out.fill(0x5A5A5A5A)
        mod.kernel(f"{kernel}{index}")[1, 1](out, *arguments)
        return out.read().view(np.uint64).tolist()

    symbol = mod.symbol(f"symbol{index}")
    forms = [sample.value] + ([np.array(sample.row, sample.dtype)] if sample.dtype else [])
    for value in forms:
        symbol.write(value)
        assert seen("by_symbol") == expected
        assert_read_back(symbol.read(deep=True), sample.value)
        pair = dev.array(
            np.stack([value, value]) if isinstance(value, np.ndarray) else [value, value], symbol.type
        )
        assert seen("by_pointer", pair) == expected
        assert seen("by_value", 0, value) == expected


@pytest.mark.parametrize("seed", range(int(os.environ.get("CUBIND_TEST_SEEDS", "10"))))
def test_every_field_arrives_by_symbol_by_value_and_through_a_pointer(dev, seed):
    generated = [
        make_struct(random.Random(f"{seed} {index}"), f"S{index}") for index in range(STRUCTS_PER_MODULE)
    ]
    source = PRELUDE + "".join(kernels(index, *each) for index, each in enumerate(generated))
    with dev.compile(source) as mod:
        for index, (_, sample) in enumerate(generated):
            check(dev, mod, index, sample)
