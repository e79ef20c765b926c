"""Random struct types, with values for them and device code that reads each field by name."""

import dataclasses

import numpy as np

INTEGERS = {
    "char": "i1",
    "unsigned char": "u1",
    "short": "i2",
    "unsigned short": "u2",
    "int": "i4",
    "unsigned": "u4",
    "long long": "i8",
    "unsigned long long": "u8",
}
VECTORS = {
    "char3": ("char", 3),
    "short2": ("short", 2),
    "int4": ("int", 4),
    "float3": ("float", 3),
    "double2": ("double", 2),
}
PRELUDE = """
#include <cuda_bf16.h>
#include <cuda_fp16.h>
enum class Small : signed char { Low = -7, High = 100 };
template <class T> using Is = T;
enum Plain { First, Last = 70000 };
"""
ENUMS = {"Small": {"Low": -7, "High": 100}, "Plain": {"First": 0, "Last": 70000}}


@dataclasses.dataclass
class Sample:
    """A type and one value of it. `{}` stands for a variable in `declarator` and in each probe."""

    declarator: str
    value: object
    probes: list  # Pairs of an integer expression and the value that it must have.
    dtype: object = None  # A host layout for the value, where there is one.
    row: object = None  # The value as that dtype takes it.


def inside(probes, access):
    return [(expression.replace("{}", access), expected) for expression, expected in probes]


class Generator:
    def __init__(self, random, prefix):
        self.random, self.prefix, self.definitions = random, prefix, []

    def choose(self, options):
        return self.random.choice(list(options))

    def integer(self, low, high):
        return self.choose([low, high, *(self.random.randint(low, high) for _ in range(4))])

    def scalar(self, name, bits=None):
        if name in INTEGERS:
            bits = bits or 8 * np.dtype(INTEGERS[name]).itemsize
            low = -(2 ** (bits - 1)) if INTEGERS[name][0] == "i" else 0
            value = self.integer(low, low + 2**bits - 1)
            return Sample(f"{name} {{}}", value, [("{}", value)], ">" + INTEGERS[name], value)
        if name == "__int128":
            value = self.integer(-(2**127), 2**127 - 1)
            return Sample("__int128 {}", value, [("{}", value), ("{} >> 64", value >> 64)])
        if name == "bool":
            value = self.choose([False, True])
            return Sample("bool {}", value, [("{}", int(value))], "?", value)
        if name in ENUMS:
            label = self.choose(ENUMS[name])
            return Sample(f"{name} {{}}", label, [("{}", ENUMS[name][label])], "i8", ENUMS[name][label])
        # Quarters this small are exact in every float type.
        quarters = self.integer(-255, 255)
        return Sample(f"{name} {{}}", quarters / 4, [("float({}) * 4", quarters)], "f8", quarters / 4)

    def sequence(self, declarator, items, accesses):
        probes = [
            probe
            for item, access in zip(items, accesses, strict=True)
            for probe in inside(item.probes, access)
        ]
        dtype = items[0].dtype and np.dtype((items[0].dtype, (len(items),)))
        return Sample(declarator, [item.value for item in items], probes, dtype, [item.row for item in items])

    def maker(self, depth, packed):
        """Chooses a type, and gives a function that draws values of it."""
        kinds = ["scalar", "scalar", "array", *([] if packed else ["vector", "pointer"])]
        kind = self.choose(kinds + (["struct", "union"] if depth < 2 and not packed else []))
        if kind == "vector":
            name = self.choose(VECTORS)
            element, count = VECTORS[name]
            return lambda: self.sequence(
                f"{name} {{}}",
                [self.scalar(element) for _ in range(count)],
                [f"{{}}.{c}" for c in "xyzw"[:count]],
            )
        if kind in ("struct", "union"):
            return self.record(kind, depth + 1)
        if kind == "scalar" or depth >= 3:
            floats = ["float", "double", *([] if packed else ["__half", "__nv_bfloat16"])]
            name = self.choose([*INTEGERS, *floats, *ENUMS, "bool", "__int128"])
            return lambda: self.scalar(name)
        # NVIDIA's compiler loads a packed struct's array as if it were aligned, so wide elements fault.
        make = (lambda: self.scalar("char")) if packed else self.maker(depth + 1, packed)
        count = self.integer(1, 3)

        def make_many():
            items = [make() for _ in range(count)]
            declarator = items[0].declarator.replace("{}", f"{{}}[{count}]")
            if kind == "pointer":
                declarator = f"const Is<{items[0].declarator.replace('{}', '')}>* {{}}"
            sample = self.sequence(declarator, items, [f"{{}}[{i}]" for i in range(count)])
            return sample if kind == "array" else dataclasses.replace(sample, dtype=None)

        return make_many

    def record(self, keyword, depth):
        style = (
            self.choose(["", "", "__attribute__((packed))", "alignas(32)", "derived"])
            if keyword == "struct"
            else ""
        )
        base = self.record("struct", depth + 1) if style == "derived" and depth < 2 else None
        members = []
        for _ in range(self.integer(1 if depth else 3, 4 if depth else 7)):
            if keyword == "struct" and self.choose([False, False, False, True]):
                integer = self.choose(INTEGERS)
                bits = self.integer(1, 8 * np.dtype(INTEGERS[integer]).itemsize)
                members.append((lambda integer=integer, bits=bits: self.scalar(integer, bits), f" : {bits}"))
            elif keyword == "union":
                members.append((self.maker(3, packed=True), ""))
            else:
                members.append((self.maker(depth, "packed" in style), ""))
        name = f"{self.prefix}_{len(self.definitions)}"
        fields = [f"f{len(self.definitions)}_{index}" for index in range(len(members))]
        body = " ".join(
            make().declarator.replace("{}", field) + f"{bits};"
            for field, (make, bits) in zip(fields, members, strict=True)
        )
        parent = f" : {base().declarator.split()[0]}" if base else ""
        self.definitions.append(
            f"{keyword} {'' if style == 'derived' else style} {name}{parent} {{ {body} }};"
        )

        def make_record():
            chosen = [self.choose(range(len(members)))] if keyword == "union" else range(len(members))
            parts = {fields[index]: members[index][0]() for index in chosen}
            value = {field: part.value for field, part in parts.items()}
            probes = [
                probe for field, part in parts.items() for probe in inside(part.probes, f"{{}}.{field}")
            ]
            if base:
                inherited = base()
                return Sample(f"{name} {{}}", value | inherited.value, probes + inherited.probes)
            if keyword == "union" or not all(part.dtype for part in parts.values()):
                return Sample(f"{name} {{}}", value, probes)
            # Packed, byte-swapped and in reverse order: as unlike the device's layout as can be.
            dtype = np.dtype([(field, part.dtype) for field, part in reversed(parts.items())])
            return Sample(
                f"{name} {{}}", value, probes, dtype, tuple(part.row for part in reversed(parts.values()))
            )

        return make_record


def make_struct(random, prefix):
    """A struct's definitions, and a Sample of it."""
    generator = Generator(random, prefix)
    sample = generator.record("struct", 0)()
    return "\n".join(generator.definitions), sample
