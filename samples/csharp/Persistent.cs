using Cubind;

namespace Samples;

/// <summary>Uploads a matrix row by row on the first call, and finds it on the device on later ones.</summary>
internal static class Persistent
{
    public static void Run(Device device)
    {
        using DeviceModule module = device.Compile(Sample.Source("persistent.cu"));
        using (DeviceBuffer<long> sums = device.Zeros<long>(5))
        {
            SumRows(device, module, sums);
            DeviceStatistics first = device.GetStatistics();
            SumRows(device, module, sums);
            DeviceStatistics later = device.GetStatistics();
            Sample.Expect((later.Allocations, later.BytesUploaded) == (first.Allocations, first.BytesUploaded));

            Console.WriteLine($"persistent: sums = {string.Join(' ', sums.ToArray())}, with one upload for two calls");
            Sample.Expect(sums.ToArray() is [45, 145, 245, 345, 445]);
        }

        device.Forget("matrix");
        Sample.Expect(device.GetStatistics().BytesInUse == 0);
    }

    private static void SumRows(Device device, DeviceModule module, DeviceBuffer<long> sums)
    {
        using JaggedArray<int> rows = device.Persistent("matrix", () => device.Jagged(Rows()));
        module.Kernel("sum_rows").Launch(grid: 1, block: 5, rows, rows.Lengths, sums);
    }

    private static IEnumerable<int[]> Rows() =>
        Enumerable.Range(0, 5).Select(i => Enumerable.Range(10 * i, 10).ToArray());
}
