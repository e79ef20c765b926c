namespace Cubind;

/// <summary>Cubind's use of one device by the whole process. All but the first two counts only grow.</summary>
public sealed record DeviceStatistics
{
    internal DeviceStatistics() { }

    /// <summary>The bytes of device memory that buffers hold now.</summary>
    public long BytesInUse { get; internal init; }

    /// <summary>The allocations that are alive now.</summary>
    public long AllocationsInUse { get; internal init; }

    /// <summary>The allocations ever made.</summary>
    public long Allocations { get; internal init; }

    /// <summary>The copies from the host.</summary>
    public long Uploads { get; internal init; }

    /// <summary>The bytes copied from the host.</summary>
    public long BytesUploaded { get; internal init; }

    /// <summary>The bytes copied to the host.</summary>
    public long BytesDownloaded { get; internal init; }

    /// <summary>The bytes copied within the device.</summary>
    public long BytesCopied { get; internal init; }
}
