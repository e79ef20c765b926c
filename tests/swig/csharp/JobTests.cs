// A job compares the process's counts of device memory.
[assembly: Xunit.v3.Parallelization(Mode = Xunit.Sdk.ParallelMode.None)]

namespace Cubind.Swig.Tests;

/// <summary>The five samples, through the flat API.</summary>
public abstract class JobTests : IDisposable
{
    private readonly List<ulong> handles = [];
    private readonly ulong device;

    protected JobTests(string kind)
    {
        string chosen = Environment.GetEnvironmentVariable("CUBIND_DEVICE") ?? "";
        bool demanded = chosen.StartsWith(kind, StringComparison.Ordinal);
        try
        {
            device = Own(cubind_device_open(demanded ? chosen : kind));
        }
        catch (CubindException error) when (error.Status == CUBIND_UNAVAILABLE && kind == "cuda" && !demanded)
        {
            Assert.Skip("Needs a GPU");
        }
    }

    public sealed class Host() : JobTests("host");

    public sealed class Cuda() : JobTests("cuda");

    public void Dispose()
    {
        handles.ForEach(cubind_release);
        GC.SuppressFinalize(this);
    }

    [Fact]
    public void KernelReadsAConstantAndStructsOfArrays()
    {
        ulong module = Own(cubind_module_compile(device, Source("structs.cu")));
        cubind_symbol_write(Own(cubind_module_symbol(module, "K")), new cubind_value(CUBIND_I32, new[] { 5 }), 0);
        ulong src = Upload("Results", Ten("A", 1), Ten("B", 1), Ten("C", 0));
        Launch(module, "add", 1, 10, cubind_value.of_buffer(src), cubind_value.of_buffer(Upload("Extra", Ten("N", 5))));

        ulong c = Own(Read<ulong>(Own(cubind_buffer_field(src, "C")), CUBIND_BUFFER)[0]);
        Assert.Equal(Enumerable.Repeat(12f, 10), Read<float>(c, CUBIND_F32));

        static cubind_value Ten(string name, int value) =>
            new(CUBIND_I32, Enumerable.Repeat(value, 10).ToArray()) { shape = [10], name = name };

        ulong Upload(string type, params cubind_value[] fields) => Own(cubind_buffer_upload(
            device, cubind_value.of_list(fields, CUBIND_VALUE_RECORD), Own(cubind_type_find(module, type)), 0));
    }

    [Fact]
    public void ParametersOfAPrebuiltModuleAreSet()
    {
        string target = $"sm_{Math.Max(cubind_device_get_info(device).architecture, 75)}";
        byte[] cubin = cubind_program_image(Own(cubind_program_compile(Source("prebuilt.cu"), [target])), target);
        ulong module = Own(cubind_module_load(device, cubin, Source("prebuilt.cu")));
        cubind_module_update(
            module,
            [
                new cubind_value(CUBIND_F64, new[] { 0.5 }) { name = "param" },
                new cubind_value(CUBIND_I32, new[] { 1, 2, 3, 4, 5, 6, 7, 8 }) { name = "params", shape = [8] },
            ],
            0);
        ulong output = Own(cubind_buffer_zeros(device, CUBIND_F32, [8], 0));
        Launch(module, "scale", 1, 8, cubind_value.of_buffer(output));

        Assert.Equal([0.5f, 1, 1.5f, 2, 2.5f, 3, 3.5f, 4], Read<float>(output, CUBIND_F32));
        Assert.Equal(["param", "params"], cubind_module_get_info(module).globals.Order());
        Assert.Contains("params", Assert.Throws<CubindException>(() => cubind_module_symbol(module, "parms")).Message);
    }

    [Fact]
    public void GlobalPointerGetsMemorySizedAtRunTime()
    {
        ulong module = Own(cubind_module_compile(device, Source("global_pointer.cu")));
        ulong symbol = Own(cubind_module_symbol(module, "A"));
        ulong zeros = cubind_buffer_zeros(device, CUBIND_F32, [100], 0);
        cubind_symbol_bind(symbol, zeros);
        cubind_release(zeros);

        ulong kernel = Own(cubind_module_kernel(module, "increment"));
        var config = new cubind_launch_config { grid = [1], block = [100] };
        var theta = new cubind_value(CUBIND_F32, new[] { 0.25f });
        cubind_launch_repeat(Own(cubind_kernel_bind(kernel, config, [theta])), 4000);

        ulong[] bound = [0];
        cubind_symbol_read(symbol, new cubind_value(CUBIND_BUFFER, bound), 0);
        Assert.Equal(Enumerable.Repeat(1000f, 100), Read<float>(Own(bound[0]), CUBIND_F32));
    }

    [Fact]
    public void StructIsPassedByValue()
    {
        ulong module = Own(cubind_module_compile(device, Source("by_value.cu")));
        ulong type = Own(cubind_type_struct([new("second", CUBIND_I64, 0), new("first", CUBIND_I64, 8)], 16));
        ulong output = Own(cubind_buffer_zeros(device, CUBIND_I32, [400], 0));
        var pair = new cubind_value(type, new[] { new Pair(2, 1) });
        Launch(module, "take_second", 4, 100, cubind_value.of_buffer(output), pair);
        Assert.Equal(Enumerable.Repeat(2, 400), Read<int>(output, CUBIND_I32));
    }

    [Fact]
    public void AHostEnumKeepsItsEnumerators()
    {
        ulong type = Own(cubind_type_enum(CUBIND_I16, ["Back", "Ahead"], [-1, 1]));
        Assert.Equal(("Back", -1L), cubind_type_enumerator(type, 0));
        Assert.Equal(("Ahead", 1L), cubind_type_enumerator(type, 1));
        Assert.Throws<CubindException>(() => cubind_type_enum(CUBIND_I16, ["Back"], [-1, 1]));
    }

    [Fact]
    public void PersistentDataStaysOnTheDevice()
    {
        ulong module = Own(cubind_module_compile(device, Source("persistent.cu")));
        ulong sums = cubind_buffer_zeros(device, CUBIND_I64, [5], 0);
        SumRows(module, sums);
        cubind_statistics first = cubind_device_get_statistics(device);
        SumRows(module, sums);
        cubind_statistics later = cubind_device_get_statistics(device);

        Assert.Equal((first.allocations, first.bytes_uploaded), (later.allocations, later.bytes_uploaded));
        Assert.Equal([45, 145, 245, 345, 445], Read<long>(sums, CUBIND_I64));
        cubind_release(sums);
        cubind_device_forget(device, "matrix");
        Assert.Equal(0ul, cubind_device_get_statistics(device).bytes_in_use);
    }

    private static cubind_source Source(string name) =>
        new() { path = Path.Combine(AppContext.BaseDirectory, "kernels", name) };

    private static T[] Read<T>(ulong buffer, ulong type)
    {
        cubind_buffer_info info = cubind_buffer_get_info(buffer);
        var items = new T[info.count];
        cubind_buffer_read(buffer, new cubind_value(type, items) { shape = info.shape }, 0);
        return items;
    }

    private void SumRows(ulong module, ulong sums)
    {
        ulong rows = cubind_device_claim(device, "matrix");
        if (rows == 0)
        {
            rows = cubind_jagged_create(device, CUBIND_I32);
            for (int i = 0; i < 5; i++)
            {
                int[] row = [.. Enumerable.Range(10 * i, 10)];
                cubind_jagged_append(rows, [new cubind_value(CUBIND_I32, row) { shape = [10] }]);
            }

            cubind_device_store(device, "matrix", rows);
        }

        ulong lengths = cubind_jagged_lengths(rows);
        Launch(module, "sum_rows", 1, 5, [.. new[] { rows, lengths, sums }.Select(cubind_value.of_buffer)]);
        cubind_release(lengths);
        cubind_release(rows);
    }

    private void Launch(ulong module, string kernel, int grid, int block, params cubind_value[] arguments)
    {
        var config = new cubind_launch_config { grid = [grid], block = [block] };
        cubind_kernel_launch(Own(cubind_module_kernel(module, kernel)), config, arguments);
    }

    private ulong Own(ulong handle)
    {
        handles.Add(handle);
        return handle;
    }

    private record struct Pair(long Second, long First);
}
