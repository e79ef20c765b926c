#pragma once

#include "compile/cuda/nvrtc.h"
#include "support/compiling.h"

namespace cubind {

/// Gives each test an empty cache, and runs it in its own folder.
class Caching : public Compiling {
 protected:
  Caching() { std::filesystem::current_path(path("")); }
  ~Caching() override { std::filesystem::current_path(before_); }

  bool hits(const Source& source, Target target = kHopper) {
    const std::uint64_t before = compiler_runs();
    program = compile(source, target);
    return compiler_runs() == before;
  }

  /// Whether a second compile is a hit.
  bool is_cached(const Source& source, Target target = kHopper) {
    hits(source, target);
    return hits(source, target);
  }

  std::uint64_t size_of_x(const Source& source) { return global(reflect(source), "x").size; }
  [[nodiscard]] std::string entries() const { return path("cache/programs"); }

  Source simple{.text = "__global__ void k(int a) { int unused; }"};

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
  Setting folder_{"CUBIND_CACHE_DIR", path("cache")};
};

}  // namespace cubind
