using System.Runtime.CompilerServices;
using Cubind;

/// <summary>NativeAOT has its own reflection, which must find the same sizes and fields as the JIT's.</summary>
internal static unsafe class Layouts
{
    public static void Check()
    {
        using var device = Device.Open();
        RoundTrip(device, new Three(1, 2, 3));
        RoundTrip(device, new Both<float, float>(1, 2));
        RoundTrip(device, new Both<double, byte>(1, 2));
        RoundTrip(device, new Both<Int128, byte>(1, 2));
        RoundTrip(device, new Both<Both<double, Three>, int>(new(1, new(2, 3, 4)), 5));
        RoundTrip(device, new Outer(1, new Unmarked(2, 3)));

        var value = default(Fixed);
        value.Items[4] = 7;
        using var buffer = device.UploadValue(value);
        using var last = buffer.Field<short>("Items[4]");
        Expect(buffer.SizeInBytes == sizeof(Fixed) && last.Read() == 7, "a fixed field");

        // Whether its fields were kept is the compiler's choice, but it must never go wrong in silence.
        try
        {
            RoundTrip(device, new Forgotten(1, 2));
        }
        catch (TypeMismatchException error) when (!RuntimeFeature.IsDynamicCodeSupported)
        {
            Expect(error.Message.Contains("[DeviceStruct]"), "the message for an unmarked struct");
        }
    }

    private static void RoundTrip<T>(Device device, T value)
        where T : unmanaged
    {
        using var buffer = device.Upload([default, value]);
        Expect(buffer.SizeInBytes == 2 * sizeof(T) && buffer.ToArray()[1].Equals(value), typeof(T).ToString());
    }

    private static void Expect(bool isRight, string what)
    {
        if (!isRight)
        {
            throw new InvalidOperationException($"Wrong: {what}");
        }
    }

    [DeviceStruct]
    private record struct Three(byte A, byte B, byte C);

    [DeviceStruct]
    private record struct Both<TFirst, TSecond>(TFirst First, TSecond Second);

    [DeviceStruct]
    private record struct Outer(byte Tag, Unmarked Inner);

    private record struct Unmarked(int A, int B);

    private record struct Forgotten(int A, int B);

    [DeviceStruct]
    private struct Fixed
    {
        public fixed short Items[5];
    }
}
