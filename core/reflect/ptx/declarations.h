#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "reflect/contents.h"

namespace cubind {

struct PtxVariable {
  bool is_shared = false;
  std::optional<Binding> binding;  ///< Nothing for one that other files cannot name.
};

struct PtxParameter {
  std::string_view name;
  std::uint64_t size = 0;
  bool in_register = false;
};

struct PtxFunction {
  bool is_kernel = false;
  std::optional<Binding> binding;
  std::vector<PtxParameter> results;
  std::vector<PtxParameter> parameters;
  std::string_view body;  ///< Without its braces. `read_statement` reads it.
};

/// What `read_ptx` found at the top level of a text. All names and bodies are views of `text`.
struct PtxModule {
  std::string text;
  std::unordered_map<std::string_view, PtxVariable> variables;
  std::unordered_map<std::string_view, PtxFunction> functions;  ///< Those with a body, kernels included.
  bool initialiser_holds_address = false;  ///< Whether one variable starts out pointing into another.
};

}  // namespace cubind
