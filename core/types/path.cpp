#include "types/path.h"

#include <charconv>

#include "types/fields.h"
#include "types/host_types.h"
#include "types/limits.h"
#include "types/refusal.h"

namespace cubind {
namespace {

// Each slice's type keeps the one before it alive, and they are released by recursion.
constexpr int kMostSteps = 2 * kMostNesting;

std::uint64_t read_index(std::string_view text, std::string_view path) {
  text = trimmed(text);
  std::uint64_t index = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), index);
  if (error != std::errc() || end != text.end()) {
    fail(Status::BadIndex, "'", path, "': '", text, "' is no index. Write [3] or [0:3], counting from 0");
  }
  return index;
}

void step_into_field(Part& part, std::string_view name, std::string_view so_far) {
  if (part.type->kind == Kind::Array) {
    fail(Status::TypeMismatch, "'", so_far, "' is ", spell(*part.type), ". Index one element before naming '",
         name, "'");
  }
  try {
    const Field& field = require_field(*part.type, name);
    part = {share(part.type, field.type), part.offset + field.offset, bits_of(field)};
  } catch (const Refusal& refusal) {
    fail(Status::NotFound, "'", so_far, "' ", refusal.what());
  }
}

void step_into_elements(Part& part, std::string_view inside, std::string_view so_far, std::string_view path) {
  const Type& type = *part.type;
  if (!is_sequence(type))
    fail(Status::TypeMismatch, "'", so_far, "' is ", spell(type), ", which has no elements");
  inside = trimmed(inside);
  const std::size_t colon = inside.find(':');
  const bool slice = colon != std::string_view::npos;
  const std::uint64_t first = colon == 0 ? 0 : read_index(inside.substr(0, colon), path);
  std::uint64_t end = first + 1;
  if (slice) end = colon + 1 == inside.size() ? type.count : read_index(inside.substr(colon + 1), path);
  if (first > end || end > type.count) {
    fail(Status::BadIndex, "'", so_far, "' is ", spell(type), ", so [", inside, "] is out of range");
  }
  const TypeRef element = share(part.type, type.element);
  part = {slice ? make_array(element, end - first) : element, part.offset + first * element->size};
}

}  // namespace

std::size_t root_length(std::string_view path) {
  int depth = 0;
  for (std::size_t i = 0; i < path.size(); ++i) {
    if (depth == 0 && (path[i] == '.' || path[i] == '[' || path.substr(i).starts_with("->"))) return i;
    if (path[i] == '<') ++depth;
    if (path[i] == '>') --depth;
  }
  return path.size();
}

Part follow_path(const TypeRef& root, std::string_view path, std::size_t start) {
  Part part{root};
  for (int steps = 0; start < path.size(); ++steps) {
    if (steps == kMostSteps) fail(Status::InvalidArgument, "a path has at most ", kMostSteps, " steps");
    const std::string_view so_far = path.substr(0, start);
    const std::string_view rest = path.substr(start + 1);
    if (part.type->kind == Kind::Pointer) {
      fail(Status::TypeMismatch, "'", so_far, "' is ", spell(*part.type),
           ", and a path stops at a pointer. Read it, and index the buffer that it gives");
    }
    if (path[start] == '.') {
      const std::string_view name = rest.substr(0, root_length(rest));
      step_into_field(part, name, so_far);
      start += name.size() + 1;
    } else if (const std::size_t close = rest.find(']');
               path[start] == '[' && close != std::string_view::npos) {
      step_into_elements(part, rest.substr(0, close), so_far, path);
      start += close + 2;
    } else {
      fail(Status::InvalidArgument, "'", path, "' is no path: after '", so_far,
           "' write .field, [3] or [0:3]");
    }
  }
  return part;
}

}  // namespace cubind
