#pragma once

#include <map>
#include <mutex>

#include "compile/source/source.h"
#include "program/program.h"
#include "reflect/declarations.h"
#include "runtime/handles.h"
#include "runtime/name_list.h"

namespace cubind {

/// A Program, and what must last as long as its handle.
class ProgramObject {
 public:
  static constexpr HandleKind kKind = HandleKind::Program;
  explicit ProgramObject(std::shared_ptr<const Program> compiled);

  /// The image for `target`, as a file would hold it.
  [[nodiscard]] ByteView image(std::string_view target) const;
  const Declarations& declarations(std::string_view target);
  /// The whole program, as a saved file holds it.
  ByteView saved();

  const std::shared_ptr<const Program> program;
  const NameList targets;
  const NameList files;

 private:
  [[nodiscard]] const Image& image_for(std::string_view target) const;

  std::mutex mutex_;
  std::map<const Image*, Declarations> declarations_;
  std::once_flag once_;
  Bytes saved_;
};

/// A saved Program, or else an image as `import_image` takes it.
std::shared_ptr<const Program> open_program(ByteView bytes, const Source* source, Target target);
/// A saved Program, or else all the code of an image.
std::shared_ptr<const Program> open_program(ByteView bytes);

}  // namespace cubind
