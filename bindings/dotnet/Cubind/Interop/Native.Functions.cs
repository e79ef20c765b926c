using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Cubind.Interop;

/// <summary>The functions of cubind.h, under their own names and in its order.</summary>
internal static unsafe partial class Native
{
    [LibraryImport(Library)]
    public static partial byte* cubind_version();

    [LibraryImport(Library)]
    public static partial byte* cubind_last_error();

    [LibraryImport(Library)]
    public static partial byte* cubind_last_error_spelled(byte** words, uint count);

    [LibraryImport(Library)]
    public static partial Status cubind_release(ulong handle);

    [LibraryImport(Library)]
    public static partial Status cubind_retain(Handle handle, out Handle copy);

    [LibraryImport(Library)]
    public static partial Status cubind_type_struct(Field* fields, ulong count, ulong bytes, out ulong type);

    [LibraryImport(Library)]
    public static partial Status cubind_type_enum(
        ulong scalar, byte** enumerators, long* values, ulong count, out ulong type);

    [LibraryImport(Library)]
    public static partial Status cubind_type_array(ulong element, ulong count, out ulong type);

    [LibraryImport(Library)]
    public static partial Status cubind_type_swapped(ulong scalar, out ulong type);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status cubind_type_find(Handle module, string name, out Handle type);

    [LibraryImport(Library)]
    public static partial Status cubind_type_get_info(ulong type, ref TypeInfo info);

    [LibraryImport(Library)]
    public static partial Status cubind_type_element(ulong type, out Handle element);

    [LibraryImport(Library)]
    public static partial Status cubind_type_field(
        Handle type, uint index, ref MemberInfo info, out Handle fieldType);

    [LibraryImport(Library)]
    public static partial Status cubind_type_enumerator(Handle type, uint index, out byte* name, out long value);

    [LibraryImport(Library)]
    public static partial Status cubind_type_layout(Handle type, out byte* text);

    [LibraryImport(Library)]
    public static partial Status cubind_device_count(out uint count);

    [LibraryImport(Library)]
    public static partial Status cubind_device_at(uint index, out Handle device);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status cubind_device_open(string? id, out Handle device);

    [LibraryImport(Library)]
    public static partial Status cubind_device_default(out Handle device, out byte* warning);

    [LibraryImport(Library)]
    public static partial Status cubind_device_get_info(Handle device, ref DeviceInfo info);

    [LibraryImport(Library)]
    public static partial Status cubind_device_get_statistics(Handle device, ref Statistics statistics);

    [LibraryImport(Library)]
    public static partial Status cubind_device_synchronize(Handle device);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status cubind_device_claim(Handle device, string name, out Handle found);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status cubind_device_store(Handle device, string name, Handle data);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status cubind_device_forget(Handle device, string name);

    [LibraryImport(Library)]
    public static partial Status cubind_program_compile(
        Source* source, byte** targets, ulong count, out Handle program);

    [LibraryImport(Library)]
    public static partial Status cubind_program_get_info(Handle program, ref ProgramInfo info);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status cubind_program_save(Handle program, string path);

    [LibraryImport(Library)]
    public static partial Status cubind_program_bytes(Handle program, out void* data, out ulong bytes);

    [LibraryImport(Library)]
    public static partial Status cubind_program_load(void* data, ulong bytes, out Handle program);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status cubind_program_load_file(string path, out Handle program);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status cubind_program_image(Handle program, string target, out void* data, out ulong bytes);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status cubind_program_declaration_count(Handle program, string target, out uint count);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status cubind_program_declaration(
        Handle program, string target, uint index, ref DeclarationInfo info, out Handle type);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status cubind_program_parameter(
        Handle program, string target, uint kernel, uint index, ref MemberInfo info, out Handle type);

    [LibraryImport(Library)]
    public static partial Status cubind_component_find(
        Handle device, Component component, out byte* path, out uint version);

    [LibraryImport(Library)]
    public static partial Status cubind_module_compile(Handle device, Source* source, out Handle module);

    [LibraryImport(Library)]
    public static partial Status cubind_module_load(
        Handle device, void* image, ulong bytes, Source* source, out Handle module);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status cubind_module_load_file(
        Handle device, string path, Source* source, out Handle module);

    [LibraryImport(Library)]
    public static partial Status cubind_module_load_program(Handle device, Handle program, out Handle module);

    [LibraryImport(Library)]
    public static partial Status cubind_module_get_info(Handle module, ref ModuleInfo info);

    [LibraryImport(Library)]
    public static partial Status cubind_module_update(Handle module, Value* values, ulong count, Handle stream);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status cubind_module_symbol(Handle module, string path, out Handle symbol);

    [LibraryImport(Library)]
    public static partial Status cubind_symbol_get_info(Handle symbol, ref SymbolInfo info);

    [LibraryImport(Library)]
    public static partial Status cubind_symbol_type(Handle symbol, out Handle type);

    [LibraryImport(Library)]
    [MethodImpl(OwnFrame)]
    public static partial Status cubind_symbol_write(ulong symbol, in Value value, ulong stream);

    [LibraryImport(Library)]
    public static partial Status cubind_symbol_bind(Handle symbol, Handle buffer);

    [LibraryImport(Library)]
    public static partial Status cubind_symbol_read(Handle symbol, in Value destination, Handle stream);

    [LibraryImport(Library)]
    public static partial Status cubind_buffer_empty(
        Handle device, ulong type, long* shape, uint rank, Handle stream, out Handle buffer);

    [LibraryImport(Library)]
    public static partial Status cubind_buffer_zeros(
        Handle device, ulong type, long* shape, uint rank, Handle stream, out Handle buffer);

    [LibraryImport(Library)]
    public static partial Status cubind_buffer_upload(
        Handle device, in Value value, ulong type, Handle stream, out Handle buffer);

    [LibraryImport(Library)]
    public static partial Status cubind_buffer_get_info(Handle buffer, ref BufferInfo info);

    [LibraryImport(Library)]
    public static partial Status cubind_buffer_type(Handle buffer, out Handle element);

    [LibraryImport(Library)]
    public static partial Status cubind_buffer_device(Handle buffer, out Handle device);

    [LibraryImport(Library)]
    public static partial Status cubind_buffer_write(Handle buffer, in Value value, Handle stream);

    [LibraryImport(Library)]
    public static partial Status cubind_buffer_read(Handle buffer, in Value destination, Handle stream);

    [LibraryImport(Library)]
    public static partial Status cubind_buffer_fill(Handle buffer, in Value value, Handle stream);

    [LibraryImport(Library)]
    public static partial Status cubind_buffer_copy(Handle to, Handle from, Handle stream);

    [LibraryImport(Library)]
    public static partial Status cubind_buffer_slice(
        Handle buffer, uint axis, long start, long count, long step, out Handle view);

    [LibraryImport(Library)]
    public static partial Status cubind_buffer_index(Handle buffer, uint axis, long index, out Handle view);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status cubind_buffer_field(Handle buffer, string path, out Handle view);

    [LibraryImport(Library)]
    public static partial Status cubind_buffer_reshape(Handle buffer, long* shape, uint rank, out Handle view);

    [LibraryImport(Library)]
    public static partial Status cubind_buffer_transpose(Handle buffer, out Handle view);

    [LibraryImport(Library)]
    public static partial Status cubind_buffer_view(Handle buffer, ulong type, out Handle view);

    [LibraryImport(Library)]
    public static partial Status cubind_pinned_allocate(
        Handle device, ulong bytes, out Handle pinned, out void* data);

    [LibraryImport(Library)]
    public static partial Status cubind_buffer_wrap(Handle device, in ForeignArray array, out Handle buffer);

    [LibraryImport(Library)]
    public static partial Status cubind_buffer_from_dlpack(
        Handle device, void* tensor, DLPackFlags flags, ulong stream, out Handle buffer);

    [LibraryImport(Library)]
    public static partial Status cubind_buffer_to_dlpack(
        Handle buffer, DLPackFlags flags, ulong stream, out void* tensor);

    [LibraryImport(Library)]
    public static partial Status cubind_buffer_lend(Handle buffer, ulong stream);

    [LibraryImport(Library)]
    public static partial Status cubind_stream_wrap(Handle device, ulong native, out Handle stream);

    [LibraryImport(Library)]
    public static partial Status cubind_stream_native(Handle stream, out ulong native);

    [LibraryImport(Library)]
    public static partial Status cubind_texture_create(Handle data, in TextureOptions options, out Handle texture);

    [LibraryImport(Library)]
    public static partial Status cubind_jagged_create(Handle device, ulong element, out Handle jagged);

    [LibraryImport(Library)]
    public static partial Status cubind_jagged_append(Handle jagged, Value* rows, ulong count);

    [LibraryImport(Library)]
    public static partial Status cubind_jagged_count(Handle jagged, out ulong rows);

    [LibraryImport(Library)]
    public static partial Status cubind_jagged_pointers(Handle jagged, out Handle pointers);

    [LibraryImport(Library)]
    public static partial Status cubind_jagged_lengths(Handle jagged, out Handle lengths);

    [LibraryImport(Library)]
    public static partial Status cubind_snapshot_take(
        Handle bufferOrSymbol, uint deep, Handle stream, out Handle snapshot);

    [LibraryImport(Library)]
    public static partial Status cubind_snapshot_root(Handle snapshot, out Value value);

    [LibraryImport(Library)]
    public static partial Status cubind_snapshot_follow(Handle snapshot, void* pointer, out Value value);

    [LibraryImport(Library)]
    public static partial Status cubind_snapshot_read(Handle snapshot, in Value source, in Value destination);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status cubind_module_kernel(Handle module, string name, out Handle kernel);

    [LibraryImport(Library)]
    public static partial Status cubind_kernel_get_info(Handle kernel, ref KernelInfo info);

    [LibraryImport(Library)]
    public static partial Status cubind_kernel_parameter(
        Handle kernel, uint index, ref MemberInfo info, out Handle type);

    [LibraryImport(Library)]
    public static partial Status cubind_kernel_occupancy(Handle kernel, uint threads, uint sharedBytes, out uint blocks);

    [LibraryImport(Library)]
    [MethodImpl(OwnFrame)]
    public static partial Status cubind_kernel_launch(
        ulong kernel, in LaunchConfig config, Value* arguments, ulong count);

    [LibraryImport(Library)]
    public static partial Status cubind_kernel_bind(
        Handle kernel, in LaunchConfig config, Value* arguments, ulong count, out Handle launch);

    [LibraryImport(Library)]
    [MethodImpl(OwnFrame)]
    public static partial Status cubind_launch_run(Handle launch);

    [LibraryImport(Library)]
    public static partial Status cubind_launch_run_with(Handle launch, Value* arguments, ulong count);

    [LibraryImport(Library)]
    public static partial Status cubind_launch_repeat(Handle launch, ulong times);

    [LibraryImport(Library)]
    public static partial Status cubind_graph_begin(Handle device, out Handle graph);

    [LibraryImport(Library)]
    public static partial Status cubind_graph_end(Handle graph);

    [LibraryImport(Library)]
    public static partial Status cubind_graph_launch(Handle graph, ulong times, Handle stream);

    [LibraryImport(Library)]
    public static partial Status cubind_stream_create(Handle device, out Handle stream);

    [LibraryImport(Library)]
    public static partial Status cubind_stream_synchronize(Handle stream);

    [LibraryImport(Library)]
    public static partial Status cubind_stream_is_done(Handle stream, out uint done);

    [LibraryImport(Library)]
    public static partial Status cubind_stream_wait(Handle stream, Handle @event);

    [LibraryImport(Library)]
    public static partial Status cubind_event_create(Handle device, Handle stream, out Handle @event);

    [LibraryImport(Library)]
    public static partial Status cubind_event_record(Handle @event, Handle stream);

    [LibraryImport(Library)]
    public static partial Status cubind_event_synchronize(Handle @event);

    [LibraryImport(Library)]
    public static partial Status cubind_event_is_done(Handle @event, out uint done);

    [LibraryImport(Library)]
    public static partial Status cubind_event_elapsed(Handle start, Handle end, out double seconds);

    [LibraryImport(Library)]
    public static partial Status cubind_wait(Handle deviceStreamOrEvent, uint milliseconds, out Handle unfinished);
}
