#pragma once

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include "compile/compile.h"
#include "compile/cuda/nvcc.h"
#include "platform/files.h"
#include "reflect/contents.h"
#include "support/refusal.h"

namespace cubind {

inline constexpr Target kHopper{.architecture = 90};

/// Sets an environment variable until the end of the scope.
class Setting {
 public:
  Setting(const char* name, const std::string& value) : name_(name), before_(environment_variable(name)) {
    setenv(name, value.c_str(), 1);
  }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

/// Gives each test a folder, and keeps it away from the user's cache.
class Compiling : public testing::Test {
 protected:
  [[nodiscard]] std::string path(std::string_view name) const { return cat(folder_.path(), "/", name); }

  std::string write(std::string_view name, std::string_view text) {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    write_file(path(name), as_bytes(text));
    return path(name);
  }

  /// Lasts until the next call.
  const Interface& reflect(const Source& source) {
    program = compile(source, kHopper);
    return *program->images.at(0).interface;
  }

  std::shared_ptr<const Program> program;

 private:
  TemporaryFolder folder_;
  Setting cache_{"CUBIND_CACHE_DIR", "off"};
};

inline bool has_nvcc() try {
  find_nvcc({}, "this test");
  return true;
} catch (const Error&) {
  return false;
}

inline const KernelInfo& kernel(const Interface& interface, std::string_view name) {
  return interface.kernels[find_kernel(interface, name)];
}

inline const GlobalInfo& global(const Interface& interface, std::string_view name) {
  return interface.globals[find_global(interface, name)];
}

/// "float* x, int n"; an untyped parameter shows its size.
inline std::string parameters(const Interface& interface, std::string_view name) {
  std::vector<std::string> parts;
  for (const Parameter& parameter : kernel(interface, name).parameters) {
    parts.push_back(cat(parameter.type != nullptr ? spell(*parameter.type) : cat(parameter.size),
                        parameter.name.empty() ? "" : " ", parameter.name));
  }
  return join(parts);
}

/// "16/8: x@0 bits@4.3:2": size, alignment, and each field's offset, first bit and width.
inline std::string layout(const Type& type) {
  std::string text = cat(type.size, "/", type.alignment, ":");
  for (const Field& field : type.fields) {
    text += cat(" ", field.name, "@", field.offset,
                field.bit_size != 0 ? cat(".", field.bit_offset, ":", field.bit_size) : "");
  }
  return text;
}

}  // namespace cubind
