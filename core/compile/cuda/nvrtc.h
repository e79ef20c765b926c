#pragma once

#include <atomic>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "compile/cuda/translator.h"

namespace cubind {

struct NvrtcInput {
  std::string name;
  std::string text;
  std::vector<std::string> flags;
  std::span<const std::pair<std::string, std::string>> headers;
  std::vector<std::string> name_expressions;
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

  [[nodiscard]] Translation run(const NvrtcInput& input) const;

 private:
  struct Functions;
  explicit Nvrtc(const Toolkit& toolkit);
  void check(int result) const;

  std::shared_ptr<const Functions> functions_;
  int version_ = 0;
  std::vector<int> architectures_;
};

/// How many times this process has run NVRTC or nvcc.
std::atomic<std::uint64_t>& compiler_runs();

}  // namespace cubind
