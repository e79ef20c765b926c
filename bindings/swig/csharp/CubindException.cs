namespace Cubind.Swig;

/// <summary>A call that did not return CUBIND_OK.</summary>
public sealed class CubindException : Exception
{
    internal CubindException(int status, string message)
        : base(message) => Status = status;

    /// <summary>The status, such as <see cref="Api.CUBIND_NOT_FOUND"/>.</summary>
    public int Status { get; }
}
