#include "guard.h"
#include "runtime/program_object.h"

using namespace cubind;

cubind_status cubind_program_declaration_count(cubind_program program, const char* target, uint32_t* count) {
  return produce(count, [&] {
    return static_cast<uint32_t>(Use<ProgramObject>(program)->declarations(text(target, "target")).count());
  });
}

cubind_status cubind_program_declaration(cubind_program program, const char* target, uint32_t index,
                                         cubind_declaration_info* info, cubind_type* type) {
  return produce_info(info, [&] {
    cubind_type& result = required(type, "type");
    const Use<ProgramObject> used(program);
    const Declarations& all = used->declarations(text(target, "target"));
    const Declaration& found = all.at(index);
    cubind_declaration_info described{.kind = static_cast<cubind_declaration_kind>(found.kind),
                                      .name = found.name.c_str()};
    if (found.kernel != nullptr) {
      described.parameter_count = found.kernel->parameters.size();
      described.uses_dynamic_shared = found.kernel->uses_dynamic_shared;
    } else if (found.global != nullptr) {
      described.bytes = found.global->size;
      described.space = static_cast<cubind_space>(found.global->space);
      described.is_const = found.global->is_const;
    } else {
      described.bytes = found.type->size;
    }
    result = issue_type(all.share(found.type));
    return described;
  });
}

cubind_status cubind_program_parameter(cubind_program program, const char* target, uint32_t kernel,
                                       uint32_t index, cubind_member_info* info, cubind_type* type) {
  return produce_info(info, [&] {
    cubind_type& result = required(type, "type");
    const Use<ProgramObject> used(program);
    const Declarations& all = used->declarations(text(target, "target"));
    const Parameter& parameter = all.parameter(kernel, index);
    result = issue_type(all.share(parameter.type));
    return cubind_member_info{.name = parameter.name.c_str(), .bytes = parameter.size};
  });
}
