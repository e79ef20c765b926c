#include <bit>

#include "guard.h"
#include "reflect/declarations.h"
#include "runtime/launch/launch.h"

using namespace cubind;

namespace {

LaunchConfig config_of(const cubind_launch_config* config) {
  return std::bit_cast<LaunchConfig>(options(config, "config"));
}

}  // namespace

cubind_status cubind_module_kernel(cubind_module module, const char* name, cubind_kernel* kernel) {
  return produce(kernel, [&] {
    return issue(std::make_shared<Kernel>(Use<Module>(module).share(), text(name, "name")));
  });
}

cubind_status cubind_kernel_get_info(cubind_kernel kernel, cubind_kernel_info* info) {
  return produce_info(info, [&] {
    const Use<Kernel> used(kernel);
    return cubind_kernel_info{.parameter_count = static_cast<uint32_t>(used->info.parameters.size()),
                              .name = used->name.c_str(),
                              .max_threads = used->function.max_threads,
                              .max_shared_bytes = used->function.max_dynamic_shared,
                              .uses_dynamic_shared = used->info.uses_dynamic_shared,
                              .registers = used->function.registers,
                              .static_shared_bytes = used->function.static_shared,
                              .local_bytes = used->function.local_bytes};
  });
}

cubind_status cubind_kernel_parameter(cubind_kernel kernel, uint32_t index, cubind_member_info* info,
                                      cubind_type* type) {
  return produce_info(info, [&] {
    cubind_type& result = required(type, "type");
    const Use<Kernel> used(kernel);
    const Parameter& parameter = parameter_at(used->info, used->name, index);
    result = issue_type(share(used->module->types(), parameter.type));
    return cubind_member_info{.name = parameter.name.c_str(), .bytes = parameter.size};
  });
}

cubind_status cubind_kernel_launch(cubind_kernel kernel, const cubind_launch_config* config,
                                   const cubind_value* arguments, uint64_t count) {
  return guard([&] { launch(*Use<Kernel>(kernel), config_of(config), raw(arguments, count, "arguments")); });
}

cubind_status cubind_kernel_occupancy(cubind_kernel kernel, uint32_t threads, uint32_t shared_bytes,
                                      uint32_t* blocks) {
  return produce(blocks, [&] { return Use<Kernel>(kernel)->occupancy(threads, shared_bytes); });
}

cubind_status cubind_kernel_bind(cubind_kernel kernel, const cubind_launch_config* config,
                                 const cubind_value* arguments, uint64_t count, cubind_launch* launch) {
  return produce(launch, [&] {
    return issue(
        BoundLaunch::bind(*Use<Kernel>(kernel), config_of(config), raw(arguments, count, "arguments")));
  });
}

cubind_status cubind_launch_run(cubind_launch launch) {
  return guard([&] { Use<BoundLaunch>(launch)->repeat(1); });
}

cubind_status cubind_launch_run_with(cubind_launch launch, const cubind_value* arguments, uint64_t count) {
  return guard([&] { Use<BoundLaunch>(launch)->run_with(raw(arguments, count, "arguments")); });
}

cubind_status cubind_launch_repeat(cubind_launch launch, uint64_t times) {
  return guard([&] { Use<BoundLaunch>(launch)->repeat(times); });
}
