#include "compile/host/host_options.h"

#include "compile/cuda/translator.h"
#include "platform/folders.h"

namespace cubind {

HostOptions host_options(const Unit& unit, const Stage& stage) {
  const int version = facts_of(unit.toolkit).version;
  HostOptions host;
  host.directives = cat("#define __CUDACC_VER_MAJOR__ ", version / 1000, "\n#define __CUDACC_VER_MINOR__ ",
                        version % 1000 / 10, "\n#define CUDART_VERSION ", version, "\n",
                        macro_directives(unit.options.flags), "#include <assert.h>\n", stage.pre_includes());
  // The built-ins need C++17 at least.
  host.flags = {"-std=c++17"};
  for (const std::string& flag : unit.options.flags) {
    if (flag.starts_with("--std=c++2")) host.flags[0] = flag.substr(1);
  }
  for (const std::string& folder : stage.quote_folders)
    host.flags.insert(host.flags.end(), {"-iquote", folder});
  for (const std::string& folder : stage.folders) host.flags.insert(host.flags.end(), {"-I", folder});
  // A toolkit's folder must come after the headers that stand in for its own.
  for (const std::string& folder : unit.options.include_dirs) {
    if (is_regular_file(folder + "/cuda_fp16.h")) host.flags.insert(host.flags.end(), {"-isystem", folder});
  }
  for (const std::string& folder : unit.toolkit.include_dirs)
    host.flags.insert(host.flags.end(), {"-isystem", folder});
  return host;
}

}  // namespace cubind
