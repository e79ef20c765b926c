#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "program/program.h"
#include "reflect/contents.h"

namespace cubind {

inline constexpr std::string_view kHostTarget = "host";

/// Takes "sm_90", "sm_90a" or "compute_90".
std::optional<Architecture> parse_architecture(std::string_view name);
std::string architecture_name(Architecture architecture);

/// "13.0" for 13000.
std::string cuda_version_name(int version);

/// How well code for `architecture` suits a GPU: higher is better, and 0 means that it does not run there.
int fitness(Architecture architecture, Target target);

/// The architecture to ask of a compiler of this version, which supports these. Throws Unsupported, naming
/// both versions, where nothing that it makes can run on `target`.
Architecture architecture_for(Target target, int version, std::span<const int> supported,
                              std::string_view compiler = "NVRTC");

/// What a cubin or PTX image says of itself. Throws BadImage.
ImageContents read_image(const Image& image);

}  // namespace cubind
