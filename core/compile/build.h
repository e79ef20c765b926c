#pragma once

#include <span>
#include <string>

#include "compile/source/unit.h"
#include "program/targets.h"

namespace cubind {

/// Makes the images of one Program from the units of one Source.
class Build {
 public:
  void add_image(std::span<const Unit> units, Architecture architecture);
  void add_host_image(std::span<const Unit> units);
  /// The interface of `image`, which was built from these units elsewhere.
  std::shared_ptr<const Interface> describe_prebuilt(std::span<const Unit> units, const ImageContents& image);

  Program program;
  Reads reads;

 private:
  struct Compiled;
  Compiled compile_each(std::span<const Unit> units, Architecture architecture);
};

}  // namespace cubind
