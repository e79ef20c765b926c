namespace Cubind;

/// <summary>Why a call failed.</summary>
public enum Status
{
    /// <summary>It did not fail.</summary>
    Ok = 0,

    /// <summary>A call that makes no sense, or a launch beyond the device's limits.</summary>
    InvalidArgument = 1,

    /// <summary>An object was disposed by another thread during the call.</summary>
    InvalidHandle = 2,

    /// <summary>An unknown or ambiguous name.</summary>
    NotFound = 3,

    /// <summary>A wrong type, or a missing or unknown field or argument.</summary>
    TypeMismatch = 4,

    /// <summary>The right type, but out of range, of the wrong length or misaligned.</summary>
    BadValue = 5,

    /// <summary>An index or a slice outside its array.</summary>
    BadIndex = 6,

    /// <summary>The source does not compile.</summary>
    CompileFailed = 7,

    /// <summary>A damaged image, or one that differs from the source given for it.</summary>
    BadImage = 8,

    /// <summary>The device, or the host, has too little memory.</summary>
    OutOfMemory = 9,

    /// <summary>This device cannot do it.</summary>
    Unsupported = 10,

    /// <summary>No such device, driver or compiler.</summary>
    Unavailable = 11,

    /// <summary>A file cannot be read or written.</summary>
    FileError = 12,

    /// <summary>A kernel failed while it ran.</summary>
    DeviceFault = 13,

    /// <summary>The CUDA driver refused a call.</summary>
    DriverError = 14,

    /// <summary>A bug in cubind.</summary>
    InternalError = 15,
}
