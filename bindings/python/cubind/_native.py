"""The declarations of cubind.h, and the library behind them."""

import ctypes
import os
import re
from ctypes import c_char_p, c_int32, c_int64, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from ._version import VERSION

OK = 0
INVALID_ARGUMENT = 1
INVALID_HANDLE = 2
NOT_FOUND = 3
TYPE_MISMATCH = 4
BAD_VALUE = 5
BAD_INDEX = 6
COMPILE_FAILED = 7
BAD_IMAGE = 8
OUT_OF_MEMORY = 9
UNSUPPORTED = 10
UNAVAILABLE = 11
FILE_ERROR = 12
DEVICE_FAULT = 13
DRIVER_ERROR = 14
INTERNAL_ERROR = 15

REMEDY_UPLOAD = 0
REMEDY_INOUT = 1
REMEDY_COPY = 2
REMEDY_VIEW = 3
REMEDY_SLICE = 4
REMEDY_RESHAPE = 5
REMEDY_TEXTURE = 6
REMEDY_SIZED_VALUE = 7
REMEDY_TYPED_BYTES = 8
REMEDY_SOURCE = 9
REMEDY_NAMES = 10
REMEDY_TYPES = 11
REMEDY_INCLUDE_DIRS = 12
REMEDY_HEADERS = 13
REMEDY_SPAWN = 14

BOOL = 1
I8 = 2
U8 = 3
I16 = 4
U16 = 5
I32 = 6
U32 = 7
I64 = 8
U64 = 9
I128 = 10
U128 = 11
F16 = 12
BF16 = 13
F32 = 14
F64 = 15
F8_E4M3 = 16
F8_E5M2 = 17
CHAR16 = 18
BUFFER = 19
VALUE = 20
STRING = 21

KIND_VOID = 0
KIND_SCALAR = 1
KIND_ENUM = 2
KIND_POINTER = 3
KIND_ARRAY = 4
KIND_VECTOR = 5
KIND_STRUCT = 6
KIND_UNION = 7
KIND_OPAQUE = 8
KIND_BUFFER = 9
KIND_VALUE = 10
KIND_STRING = 11

VALUE_RECORD = 1
VALUE_TUPLE = 2
VALUE_NO_WIDTH = 4
VALUE_INOUT = 8

COMPILER_AUTOMATIC = 0
COMPILER_NVRTC = 1
COMPILER_NVCC = 2

SPACE_DEVICE = 0
SPACE_CONSTANT = 1
SPACE_MANAGED = 2

DECLARATION_KERNEL = 0
DECLARATION_GLOBAL = 1
DECLARATION_TYPE = 2

COMPONENT_NVRTC = 0
COMPONENT_HEADERS = 1
COMPONENT_NVCC = 2
COMPONENT_HOST_COMPILER = 3
COMPONENT_CACHE = 4

MAX_RANK = 32

DLPACK_VERSIONED = 1
DLPACK_READ_ONLY = 2

EDGE_CLAMP = 0
EDGE_BORDER = 1
EDGE_WRAP = 2
EDGE_MIRROR = 3

TEXTURE_INTERPOLATE = 1
TEXTURE_NORMALIZED_COORDINATES = 2
TEXTURE_NORMALIZED_VALUES = 4
TEXTURE_FETCH = 8

LAUNCH_OVER = 1
LAUNCH_SHARED = 2
LAUNCH_ALL_AXES = 4
LAUNCH_COOPERATIVE = 8


class Field(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("type", c_uint64), ("offset", c_uint64))


class TypeInfo(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("kind", c_int32),
        ("name", c_char_p),
        ("id", c_uint64),
        ("bytes", c_uint64),
        ("alignment", c_uint64),
        ("count", c_uint64),
        ("scalar", c_uint32),
        ("field_count", c_uint32),
        ("enumerator_count", c_uint32),
        ("has_pointers", c_uint32),
    )


class MemberInfo(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("in_union", c_uint32),
        ("name", c_char_p),
        ("offset", c_uint64),
        ("bytes", c_uint64),
        ("bit_offset", c_uint32),
        ("bit_count", c_uint32),
    )


class Value(ctypes.Structure):
    _fields_ = (
        ("type", c_uint64),
        ("data", c_void_p),
        ("shape", c_void_p),
        ("strides", c_void_p),
        ("name", c_char_p),
        ("rank", c_uint32),
        ("flags", c_uint32),
    )


class DeviceInfo(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("architecture", c_uint32),
        ("id", c_char_p),
        ("name", c_char_p),
        ("total_memory", c_uint64),
        ("multiprocessors", c_uint32),
        ("driver_version", c_uint32),
    )


class Statistics(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("reserved", c_uint32),
        ("bytes_in_use", c_uint64),
        ("allocations_in_use", c_uint64),
        ("allocations", c_uint64),
        ("uploads", c_uint64),
        ("bytes_uploaded", c_uint64),
        ("bytes_downloaded", c_uint64),
        ("bytes_copied", c_uint64),
    )


class Header(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("text", c_char_p))


class Unit(ctypes.Structure):
    _fields_ = (("text", c_char_p), ("path", c_char_p))


class Source(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("compiler", c_int32),
        ("text", c_char_p),
        ("path", c_char_p),
        ("options", c_void_p),
        ("option_count", c_uint64),
        ("defines", c_void_p),
        ("define_count", c_uint64),
        ("include_dirs", c_void_p),
        ("include_dir_count", c_uint64),
        ("headers", c_void_p),
        ("header_count", c_uint64),
        ("names", c_void_p),
        ("name_count", c_uint64),
        ("types", c_void_p),
        ("type_count", c_uint64),
        ("units", c_void_p),
        ("unit_count", c_uint64),
    )


class ProgramInfo(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("target_count", c_uint32),
        ("targets", c_void_p),
        ("log", c_char_p),
        ("files", c_void_p),
        ("file_count", c_uint64),
    )


class DeclarationInfo(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("kind", c_int32),
        ("name", c_char_p),
        ("bytes", c_uint64),
        ("parameter_count", c_uint32),
        ("uses_dynamic_shared", c_uint32),
        ("space", c_int32),
        ("is_const", c_uint32),
    )


class ModuleInfo(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("typed", c_uint32),
        ("log", c_char_p),
        ("kernels", c_void_p),
        ("kernel_count", c_uint64),
        ("globals", c_void_p),
        ("global_count", c_uint64),
        ("types", c_void_p),
        ("type_count", c_uint64),
    )


class SymbolInfo(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("space", c_int32),
        ("path", c_char_p),
        ("bytes", c_uint64),
        ("is_const", c_uint32),
        ("reserved", c_uint32),
    )


class BufferInfo(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("rank", c_uint32),
        ("shape", c_void_p),
        ("strides", c_void_p),
        ("address", c_uint64),
        ("count", c_uint64),
        ("bytes", c_uint64),
        ("contiguous", c_uint32),
        ("owned", c_uint32),
        ("read_only", c_uint32),
        ("is_texture", c_uint32),
    )


class ForeignArray(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("rank", c_uint32),
        ("address", c_uint64),
        ("type", c_uint64),
        ("shape", c_void_p),
        ("strides", c_void_p),
        ("stream", c_uint64),
        ("release", c_void_p),
        ("owner", c_void_p),
        ("read_only", c_uint32),
        ("reserved", c_uint32),
    )


class TextureOptions(ctypes.Structure):
    _fields_ = (("size", c_uint32), ("flags", c_uint32), ("edge", c_int32), ("reserved", c_uint32))


class LaunchConfig(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("flags", c_uint32),
        ("grid", c_uint64 * 3),
        ("block", c_uint32 * 3),
        ("shared_bytes", c_uint32),
        ("stream", c_uint64),
        ("cluster", c_uint32 * 3),
        ("reserved", c_uint32),
    )


class KernelInfo(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("parameter_count", c_uint32),
        ("name", c_char_p),
        ("max_threads", c_uint32),
        ("max_shared_bytes", c_uint32),
        ("uses_dynamic_shared", c_uint32),
        ("registers", c_uint32),
        ("static_shared_bytes", c_uint32),
        ("local_bytes", c_uint32),
    )


STRUCTS: dict[str, type[ctypes.Structure]] = {
    "cubind_field": Field,
    "cubind_type_info": TypeInfo,
    "cubind_member_info": MemberInfo,
    "cubind_value": Value,
    "cubind_device_info": DeviceInfo,
    "cubind_statistics": Statistics,
    "cubind_header": Header,
    "cubind_unit": Unit,
    "cubind_source": Source,
    "cubind_program_info": ProgramInfo,
    "cubind_declaration_info": DeclarationInfo,
    "cubind_module_info": ModuleInfo,
    "cubind_symbol_info": SymbolInfo,
    "cubind_buffer_info": BufferInfo,
    "cubind_foreign_array": ForeignArray,
    "cubind_texture_options": TextureOptions,
    "cubind_launch_config": LaunchConfig,
    "cubind_kernel_info": KernelInfo,
}

FUNCTIONS: dict[str, list[Any]] = {
    "cubind_version": [],
    "cubind_last_error": [],
    "cubind_last_error_spelled": [c_void_p, c_uint32],
    "cubind_release": [c_uint64],
    "cubind_retain": [c_uint64, c_void_p],
    "cubind_type_struct": [c_void_p, c_uint64, c_uint64, c_void_p],
    "cubind_type_enum": [c_uint64, c_void_p, c_void_p, c_uint64, c_void_p],
    "cubind_type_array": [c_uint64, c_uint64, c_void_p],
    "cubind_type_swapped": [c_uint64, c_void_p],
    "cubind_type_find": [c_uint64, c_char_p, c_void_p],
    "cubind_type_get_info": [c_uint64, c_void_p],
    "cubind_type_element": [c_uint64, c_void_p],
    "cubind_type_field": [c_uint64, c_uint32, c_void_p, c_void_p],
    "cubind_type_enumerator": [c_uint64, c_uint32, c_void_p, c_void_p],
    "cubind_type_layout": [c_uint64, c_void_p],
    "cubind_device_count": [c_void_p],
    "cubind_device_at": [c_uint32, c_void_p],
    "cubind_device_open": [c_char_p, c_void_p],
    "cubind_device_default": [c_void_p, c_void_p],
    "cubind_device_get_info": [c_uint64, c_void_p],
    "cubind_device_get_statistics": [c_uint64, c_void_p],
    "cubind_device_synchronize": [c_uint64],
    "cubind_device_claim": [c_uint64, c_char_p, c_void_p],
    "cubind_device_store": [c_uint64, c_char_p, c_uint64],
    "cubind_device_forget": [c_uint64, c_char_p],
    "cubind_program_compile": [c_void_p, c_void_p, c_uint64, c_void_p],
    "cubind_program_get_info": [c_uint64, c_void_p],
    "cubind_program_save": [c_uint64, c_char_p],
    "cubind_program_bytes": [c_uint64, c_void_p, c_void_p],
    "cubind_program_load": [c_void_p, c_uint64, c_void_p],
    "cubind_program_load_file": [c_char_p, c_void_p],
    "cubind_program_image": [c_uint64, c_char_p, c_void_p, c_void_p],
    "cubind_program_declaration_count": [c_uint64, c_char_p, c_void_p],
    "cubind_program_declaration": [c_uint64, c_char_p, c_uint32, c_void_p, c_void_p],
    "cubind_program_parameter": [c_uint64, c_char_p, c_uint32, c_uint32, c_void_p, c_void_p],
    "cubind_component_find": [c_uint64, c_uint32, c_void_p, c_void_p],
    "cubind_module_compile": [c_uint64, c_void_p, c_void_p],
    "cubind_module_load": [c_uint64, c_void_p, c_uint64, c_void_p, c_void_p],
    "cubind_module_load_file": [c_uint64, c_char_p, c_void_p, c_void_p],
    "cubind_module_load_program": [c_uint64, c_uint64, c_void_p],
    "cubind_module_get_info": [c_uint64, c_void_p],
    "cubind_module_update": [c_uint64, c_void_p, c_uint64, c_uint64],
    "cubind_module_symbol": [c_uint64, c_char_p, c_void_p],
    "cubind_symbol_get_info": [c_uint64, c_void_p],
    "cubind_symbol_type": [c_uint64, c_void_p],
    "cubind_symbol_write": [c_uint64, c_void_p, c_uint64],
    "cubind_symbol_bind": [c_uint64, c_uint64],
    "cubind_symbol_read": [c_uint64, c_void_p, c_uint64],
    "cubind_buffer_empty": [c_uint64, c_uint64, c_void_p, c_uint32, c_uint64, c_void_p],
    "cubind_buffer_zeros": [c_uint64, c_uint64, c_void_p, c_uint32, c_uint64, c_void_p],
    "cubind_buffer_upload": [c_uint64, c_void_p, c_uint64, c_uint64, c_void_p],
    "cubind_buffer_get_info": [c_uint64, c_void_p],
    "cubind_buffer_type": [c_uint64, c_void_p],
    "cubind_buffer_device": [c_uint64, c_void_p],
    "cubind_buffer_write": [c_uint64, c_void_p, c_uint64],
    "cubind_buffer_read": [c_uint64, c_void_p, c_uint64],
    "cubind_buffer_fill": [c_uint64, c_void_p, c_uint64],
    "cubind_buffer_copy": [c_uint64, c_uint64, c_uint64],
    "cubind_buffer_slice": [c_uint64, c_uint32, c_int64, c_int64, c_int64, c_void_p],
    "cubind_buffer_index": [c_uint64, c_uint32, c_int64, c_void_p],
    "cubind_buffer_field": [c_uint64, c_char_p, c_void_p],
    "cubind_buffer_reshape": [c_uint64, c_void_p, c_uint32, c_void_p],
    "cubind_buffer_transpose": [c_uint64, c_void_p],
    "cubind_buffer_view": [c_uint64, c_uint64, c_void_p],
    "cubind_pinned_allocate": [c_uint64, c_uint64, c_void_p, c_void_p],
    "cubind_buffer_wrap": [c_uint64, c_void_p, c_void_p],
    "cubind_buffer_from_dlpack": [c_uint64, c_void_p, c_uint32, c_uint64, c_void_p],
    "cubind_buffer_to_dlpack": [c_uint64, c_uint32, c_uint64, c_void_p],
    "cubind_buffer_lend": [c_uint64, c_uint64],
    "cubind_stream_wrap": [c_uint64, c_uint64, c_void_p],
    "cubind_stream_native": [c_uint64, c_void_p],
    "cubind_texture_create": [c_uint64, c_void_p, c_void_p],
    "cubind_jagged_create": [c_uint64, c_uint64, c_void_p],
    "cubind_jagged_append": [c_uint64, c_void_p, c_uint64],
    "cubind_jagged_count": [c_uint64, c_void_p],
    "cubind_jagged_pointers": [c_uint64, c_void_p],
    "cubind_jagged_lengths": [c_uint64, c_void_p],
    "cubind_snapshot_take": [c_uint64, c_uint32, c_uint64, c_void_p],
    "cubind_snapshot_root": [c_uint64, c_void_p],
    "cubind_snapshot_follow": [c_uint64, c_void_p, c_void_p],
    "cubind_snapshot_read": [c_uint64, c_void_p, c_void_p],
    "cubind_module_kernel": [c_uint64, c_char_p, c_void_p],
    "cubind_kernel_get_info": [c_uint64, c_void_p],
    "cubind_kernel_parameter": [c_uint64, c_uint32, c_void_p, c_void_p],
    "cubind_kernel_occupancy": [c_uint64, c_uint32, c_uint32, c_void_p],
    "cubind_kernel_launch": [c_uint64, c_void_p, c_void_p, c_uint64],
    "cubind_kernel_bind": [c_uint64, c_void_p, c_void_p, c_uint64, c_void_p],
    "cubind_launch_run": [c_uint64],
    "cubind_launch_run_with": [c_uint64, c_void_p, c_uint64],
    "cubind_launch_repeat": [c_uint64, c_uint64],
    "cubind_graph_begin": [c_uint64, c_void_p],
    "cubind_graph_end": [c_uint64],
    "cubind_graph_launch": [c_uint64, c_uint64, c_uint64],
    "cubind_stream_create": [c_uint64, c_void_p],
    "cubind_stream_synchronize": [c_uint64],
    "cubind_stream_is_done": [c_uint64, c_void_p],
    "cubind_stream_wait": [c_uint64, c_uint64],
    "cubind_event_create": [c_uint64, c_uint64, c_void_p],
    "cubind_event_record": [c_uint64, c_uint64],
    "cubind_event_synchronize": [c_uint64],
    "cubind_event_is_done": [c_uint64, c_void_p],
    "cubind_event_elapsed": [c_uint64, c_uint64, c_void_p],
    "cubind_wait": [c_uint64, c_uint32, c_void_p],
}


def _release(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", version)[:3])


def _library_path() -> str:
    if path := os.environ.get("CUBIND_LIBRARY"):
        return os.path.abspath(path)
    beside = Path(__file__).with_name("libcubind.so")
    return str(beside) if beside.exists() else f"{beside.name}.{_release(VERSION)[0]}"


def _check_version(library: ctypes.CDLL, path: str) -> None:
    library.cubind_version.restype = c_char_p
    found = library.cubind_version().decode(errors="replace")
    needed = _release(VERSION)
    if not needed <= _release(found) < (needed[0] + 1,):
        remedy = (
            "Unset or change CUBIND_LIBRARY" if os.environ.get("CUBIND_LIBRARY") else "Install cubind again"
        )
        raise ImportError(
            f"cubind {VERSION} for Python needs a library of version {VERSION} or a later {needed[0]}.x, "
            f"but {path} is version {found}. {remedy}"
        )


def _load(path: str) -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(path)
        # First, since another version may lack some of the functions.
        _check_version(library, path)
        for name, arguments in FUNCTIONS.items():
            function = getattr(library, name)
            function.argtypes = arguments
            function.restype = c_char_p if name.startswith(("cubind_version", "cubind_last")) else c_int32
    except (OSError, AttributeError) as error:
        raise ImportError(f"cannot load cubind's library: {error}. Set CUBIND_LIBRARY to its path") from None
    return library


LIBRARY_PATH = _library_path()
lib = _load(LIBRARY_PATH)
