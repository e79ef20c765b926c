#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "reflect/dwarf.h"

namespace cubind {

// The image that runs is optimised, so it has the names and sizes of its kernels and globals but no types.
// Those come from a second compile, with debug data. `describe` pairs the two by symbol, and a type is used
// only where its size equals the one in the image. See docs/internals/types.md.

/// A compile that was made for its debug data.
struct TypesCompile {
  ImageContents contents;
  std::unique_ptr<DebugInfo> debug;
  /// Each expression in `Source::types`, with its number in the probe.
  std::vector<std::pair<std::string, std::size_t>> named_types;
};

/// Corrects `listed`, which was guessed from each name, by whether a file of the user's declares it.
void settle_listing(ImageContents& contents, const DebugInfo& debug);

/// An image's own account of itself: typed if it carries debug data, and with its data flow if it is PTX.
std::shared_ptr<const Interface> describe(const ImageContents& image);

enum class Provenance : std::uint8_t {
  SameSource,  ///< The image was compiled from the same text just now.
  Prebuilt,    ///< The user says that the source is the image's, so their names must agree too.
};

/// The image's kernels and globals with the types of `types`. Throws BadImage, naming the differences.
std::shared_ptr<Interface> describe(const ImageContents& image, const TypesCompile& types,
                                    Provenance provenance);

}  // namespace cubind
