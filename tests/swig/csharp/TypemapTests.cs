using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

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
    public void SavedProgramIsAByteArray()
    {
        byte[] saved = cubind_program_bytes(cubind_program_compile(new cubind_source { text = "" }, ["sm_80"]));
        Assert.Equal(["sm_80"], cubind_program_get_info(cubind_program_load(saved)).targets);
    }

    [Fact]
    public unsafe void ForeignArrayIsWrappedLentAndGivenBack()
    {
        int* theirs = stackalloc[] { 0, 1, 2, 3 };
        int releases = 0;
        ulong wrapped = cubind_buffer_wrap(device, new cubind_foreign_array
        {
            address = (ulong)theirs,
            type = CUBIND_I32,
            shape = [2],
            strides = [8],
            release = (nint)(delegate* unmanaged<int*, void>)&Count,
            owner = (nint)(&releases),
        });
        nint tensor = cubind_buffer_to_dlpack(wrapped, CUBIND_DLPACK_VERSIONED, 0);
        ulong imported = cubind_buffer_from_dlpack(device, tensor, CUBIND_DLPACK_VERSIONED, 0);
        cubind_buffer_fill(imported, new cubind_value(CUBIND_I32, new[] { 9 }), 0);
        foreach (ulong buffer in new[] { imported, wrapped })
        {
            cubind_release(buffer);
            cubind_device_synchronize(device);
        }

        Assert.Equal([9, 1, 9, 3], new Span<int>(theirs, 4).ToArray());
        Assert.Equal(1, releases);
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

    [UnmanagedCallersOnly]
    private static unsafe void Count(int* releases) => ++*releases;

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static (cubind_value List, WeakReference Array) ListOfOneArray()
    {
        int[] array = [1];
        using var item = new cubind_value(CUBIND_I32, array);
        return (cubind_value.of_list([item], 0), new WeakReference(array));
    }
}
