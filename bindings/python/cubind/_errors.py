"""The exceptions, one for each way in which a call can fail."""

from ctypes import c_char_p

from . import _native


class Error(Exception):
    """The base of every exception that cubind raises."""


class ArgumentError(Error, ValueError):
    """A call that makes no sense, or a launch beyond the device's limits."""


class ReleasedError(Error, ValueError):
    """An object was used after its release."""


class NotFoundError(Error, KeyError):
    """An unknown or ambiguous name."""

    def __str__(self) -> str:
        # KeyError would show the message as a quoted key.
        return Exception.__str__(self)


class TypeMismatchError(Error, TypeError):
    """A wrong type, or a missing or unknown field or argument."""


class BadValueError(Error, ValueError):
    """The right type, but out of range, of the wrong length or misaligned."""


class BadIndexError(Error, IndexError):
    """An index or slice that is out of range."""


class CompileError(Error, ValueError):
    """The source does not compile. The message holds the compiler's log."""


class ImageError(Error, ValueError):
    """A damaged image, or one that differs from the source given for it."""


class OutOfMemoryError(Error, MemoryError):
    """The device or the host is out of memory."""


class UnsupportedError(Error, RuntimeError):
    """This device cannot do it."""


class UnavailableError(Error, RuntimeError):
    """There is no such device, driver or compiler."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class DeviceFaultError(Error, RuntimeError):
    """A kernel failed while it ran."""


class DriverError(Error, RuntimeError):
    """The CUDA driver refused a call."""


_BY_STATUS: dict[int, type[Error]] = {
    _native.INVALID_ARGUMENT: ArgumentError,
    _native.INVALID_HANDLE: ReleasedError,
    _native.NOT_FOUND: NotFoundError,
    _native.TYPE_MISMATCH: TypeMismatchError,
    _native.BAD_VALUE: BadValueError,
    _native.BAD_INDEX: BadIndexError,
    _native.COMPILE_FAILED: CompileError,
    _native.BAD_IMAGE: ImageError,
    _native.OUT_OF_MEMORY: OutOfMemoryError,
    _native.UNSUPPORTED: UnsupportedError,
    _native.UNAVAILABLE: UnavailableError,
    _native.FILE_ERROR: FileError,
    _native.DEVICE_FAULT: DeviceFaultError,
    _native.DRIVER_ERROR: DriverError,
}

# What Python calls each thing that a message may advise.
REMEDIES = {
    _native.REMEDY_UPLOAD: b"dev.array(x)",
    _native.REMEDY_INOUT: b"cubind.inout(x)",
    _native.REMEDY_COPY: b"copy()",
    _native.REMEDY_VIEW: b"view()",
    _native.REMEDY_SLICE: b"a slice",
    _native.REMEDY_RESHAPE: b"reshape()",
    _native.REMEDY_TEXTURE: b"dev.texture(x)",
    _native.REMEDY_SIZED_VALUE: b"np.float32(x) or np.int32(x)",
    _native.REMEDY_TYPED_BYTES: b"np.frombuffer",
    _native.REMEDY_SOURCE: b"source=",
    _native.REMEDY_NAMES: b"names=",
    _native.REMEDY_TYPES: b"types=",
    _native.REMEDY_INCLUDE_DIRS: b"include_dirs=",
    _native.REMEDY_HEADERS: b"headers=",
    _native.REMEDY_SPAWN: b'multiprocessing.get_context("spawn")',
}
_WORDS = (c_char_p * len(REMEDIES))(*(REMEDIES[code] for code in range(len(REMEDIES))))


def error_for(status: int) -> Error:
    """The exception for this thread's latest failure."""
    message = _native.lib.cubind_last_error_spelled(_WORDS, len(_WORDS))
    return _BY_STATUS.get(status, Error)(message.decode(errors="replace"))
