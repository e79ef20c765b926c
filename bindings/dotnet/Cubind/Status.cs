namespace Cubind;

/// <summary>Why a call failed.</summary>
public enum Status
{
    /// <summary>It did not fail.</summary>
    Ok = Interop.Native.StatusCode.Ok,

    /// <summary>A call that makes no sense, or a launch beyond the device's limits.</summary>
    InvalidArgument = Interop.Native.StatusCode.InvalidArgument,

    /// <summary>An object was disposed by another thread during the call.</summary>
    InvalidHandle = Interop.Native.StatusCode.InvalidHandle,

    /// <summary>An unknown or ambiguous name.</summary>
    NotFound = Interop.Native.StatusCode.NotFound,

    /// <summary>A wrong type, or a missing or unknown field or argument.</summary>
    TypeMismatch = Interop.Native.StatusCode.TypeMismatch,

    /// <summary>The right type, but out of range, of the wrong length or misaligned.</summary>
    BadValue = Interop.Native.StatusCode.BadValue,

    /// <summary>An index or a slice outside its array.</summary>
    BadIndex = Interop.Native.StatusCode.BadIndex,

    /// <summary>The source does not compile.</summary>
    CompileFailed = Interop.Native.StatusCode.CompileFailed,

    /// <summary>A damaged image, or one that differs from the source given for it.</summary>
    BadImage = Interop.Native.StatusCode.BadImage,

    /// <summary>The device, or the host, has too little memory.</summary>
    OutOfMemory = Interop.Native.StatusCode.OutOfMemory,

    /// <summary>This device cannot do it.</summary>
    Unsupported = Interop.Native.StatusCode.Unsupported,

    /// <summary>No such device, driver or compiler.</summary>
    Unavailable = Interop.Native.StatusCode.Unavailable,

    /// <summary>A file cannot be read or written.</summary>
    FileError = Interop.Native.StatusCode.FileError,

    /// <summary>A kernel failed while it ran.</summary>
    DeviceFault = Interop.Native.StatusCode.DeviceFault,

    /// <summary>The CUDA driver refused a call.</summary>
    DriverError = Interop.Native.StatusCode.DriverError,

    /// <summary>A bug in cubind.</summary>
    InternalError = Interop.Native.StatusCode.InternalError,
}
