using System.Runtime.CompilerServices;

namespace Cubind.Swig.Tests;

public sealed class TypemapTests : IDisposable
{
    private readonly ulong device = cubind_device_open("host");

    public void Dispose() => cubind_release(device);

    [Fact]
    public void StatusBecomesAnException()
    {
        var error = Assert.Throws<CubindException>(() => cubind_type_find(0, "flöat4"));
        Assert.Equal(CUBIND_NOT_FOUND, error.Status);
        Assert.Contains("flöat4", error.Message);
    }

    [Fact]
    public void TwoOutParametersBecomeATuple()
    {
        ulong vector = cubind_type_find(0, "float4");
        (cubind_member_info info, ulong type) = cubind_type_field(vector, 2);
        Assert.Equal(("z", 8ul, "float"), (info.name, info.offset, cubind_type_get_info(type).name));
    }

    [Fact]
    public void MembersKeepWhatTheyWereGiven()
    {
        var source = new cubind_source { text = "é", options = ["-a", "", "-longer-than-one-word"] };
        var config = new cubind_launch_config { grid = [1L << 40, 2] };
        Assert.Equal("é", source.text);
        Assert.Equal(["-a", "", "-longer-than-one-word"], source.options);
        Assert.Equal([1L << 40, 2, 0], config.grid);
        Assert.Throws<CubindException>(() => config.block = [1L << 32]);
    }

    [Fact]
    public void ArrayTooShortForItsShapeIsRefused()
    {
        var value = new cubind_value(CUBIND_F64, new float[4]) { shape = [4] };
        var error = Assert.Throws<CubindException>(() => cubind_buffer_upload(device, value, 0, 0));
        Assert.Equal(CUBIND_BAD_VALUE, error.Status);
    }

    [Fact]
    public void ArrayIsHeldAsLongAsAnyValueNeedsIt()
    {
        (cubind_value list, WeakReference array) = ListOfOneArray();
        GC.Collect();
        GC.WaitForPendingFinalizers();
        GC.Collect();
        Assert.True(array.IsAlive);

        list.Dispose();
        GC.Collect();
        Assert.False(array.IsAlive);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static (cubind_value List, WeakReference Array) ListOfOneArray()
    {
        int[] array = [1];
        using var item = new cubind_value(CUBIND_I32, array);
        return (cubind_value.of_list([item], 0), new WeakReference(array));
    }
}
