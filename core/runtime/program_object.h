#pragma once

#include <algorithm>

#include "compile/program.h"
#include "runtime/handles.h"

namespace cubind {

struct ProgramObject {
  static constexpr HandleKind kKind = HandleKind::Program;

  /// The image for `target`, as a file would hold it.
  [[nodiscard]] ByteView image(std::string_view target) const {
    const auto found = std::ranges::find(program->images, target, &Image::target);
    if (found == program->images.end()) {
      std::vector<std::string> known;
      for (const Image& each : program->images) known.push_back(each.target);
      fail(Status::NotFound, "the program has no image for '", target, "', only for ", join(known));
    }
    return ByteView(found->bytes).first(found->bytes.size() - (found->format == ImageFormat::Ptx ? 1 : 0));
  }

  std::shared_ptr<const Program> program;
};

}  // namespace cubind
