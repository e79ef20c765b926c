#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "compile/toolkit.h"

namespace cubind {

struct NvrtcInput {
  std::string name;
  std::string text;
  std::vector<std::string> flags;
  std::span<const std::pair<std::string, std::string>> headers;
  std::vector<std::string> name_expressions;
};

struct NvrtcOutput {
  bool succeeded = false;
  std::string log;
  std::string ptx;
  Bytes cubin;                       ///< Empty for a virtual architecture.
  std::vector<std::string> symbols;  ///< One for each name expression.
};

/// A loaded NVRTC library. Any thread may use it.
class Nvrtc {
 public:
  /// Loads the library once, for the rest of the process. Throws Unavailable.
  static const Nvrtc& of(const Toolkit& toolkit);

  /// 13000 for 13.0.
  [[nodiscard]] int version() const { return version_; }
  /// In rising order.
  [[nodiscard]] const std::vector<int>& architectures() const { return architectures_; }

  [[nodiscard]] NvrtcOutput run(const NvrtcInput& input) const;

 private:
  struct Functions;
  explicit Nvrtc(const Toolkit& toolkit);
  void check(int result) const;

  std::shared_ptr<const Functions> functions_;
  int version_ = 0;
  std::vector<int> architectures_;
};

/// How many times this process has run NVRTC.
std::uint64_t compiler_runs();

}  // namespace cubind
