#include "runtime/program_object.h"

#include <algorithm>

#include "compile/compile.h"
#include "program/program_format.h"

namespace cubind {
namespace {

std::vector<std::string> targets_of(const Program& program) {
  std::vector<std::string> targets;
  targets.reserve(program.images.size());
  for (const Image& image : program.images) targets.push_back(image.target);
  return targets;
}

}  // namespace

ProgramObject::ProgramObject(std::shared_ptr<const Program> compiled)
    : program(std::move(compiled)), targets(targets_of(*program)), files(program->files) {}

const Image& ProgramObject::image_for(std::string_view target) const {
  const auto found = std::ranges::find(program->images, target, &Image::target);
  if (found == program->images.end()) {
    fail(Status::NotFound, "the program has no image for '", target, "', only for ",
         join(targets_of(*program)));
  }
  return *found;
}

ByteView ProgramObject::image(std::string_view target) const {
  const Image& found = image_for(target);
  return ByteView(found.bytes).first(found.bytes.size() - (found.format == ImageFormat::Ptx ? 1 : 0));
}

const Declarations& ProgramObject::declarations(std::string_view target) {
  const Image& found = image_for(target);
  const std::scoped_lock lock(mutex_);
  return declarations_.try_emplace(&found, found.interface).first->second;
}

ByteView ProgramObject::saved() {
  std::call_once(once_, [&] { saved_ = serialize(*program); });
  return saved_;
}

std::shared_ptr<const Program> open_program(ByteView bytes, const Source* source, Target target) {
  if (!is_serialized_program(bytes)) return import_image(bytes, source, target);
  if (source != nullptr)
    fail(Status::InvalidArgument, "a saved program has its own types, so it takes no source");
  return deserialize(bytes);
}

std::shared_ptr<const Program> open_program(ByteView bytes) {
  return is_serialized_program(bytes) ? deserialize(bytes) : import_images(bytes);
}

}  // namespace cubind
