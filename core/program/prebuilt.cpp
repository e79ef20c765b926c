#include "program/prebuilt.h"

#include <algorithm>

#include "program/targets.h"

namespace cubind {
namespace {

Prebuilt read_prebuilt(ByteView bytes) {
  Prebuilt prebuilt;
  Image& image = prebuilt.image;
  if (is_cubin(bytes)) {
    image.bytes.assign(bytes.begin(), bytes.end());
  } else {
    std::string_view text = as_text(bytes);
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    const ByteView ptx = as_bytes(text.substr(0, text.find('\0')));
    if (!is_ptx(as_text(ptx))) {
      fail(Status::BadImage, "these ", counted(bytes.size(), "byte"),
           " are not a cubin, PTX or fatbin, nor a saved program. Build one ",
           "with nvcc -cubin, -ptx or -fatbin; CUDA C++ source is compiled, not loaded.");
    }
    image.format = ImageFormat::Ptx;
    image.bytes.assign(ptx.begin(), ptx.end());
    image.bytes.push_back(std::byte{0});
  }
  prebuilt.contents = read_image(image);
  image.target = architecture_name(prebuilt.contents.architecture);
  if (!parse_architecture(image.target)) {
    fail(Status::BadImage, "the image is damaged: ", image.target,
         " is no architecture. Build or copy it again.");
  }
  return prebuilt;
}

bool needs_newer_driver(const Prebuilt& prebuilt, Target target) {
  return target.driver_version != 0 && prebuilt.contents.cuda_version > target.driver_version;
}

}  // namespace

std::vector<Prebuilt> all_prebuilt(ByteView bytes) {
  std::vector<Prebuilt> choices;
  if (is_fatbin(bytes)) {
    for (const Bytes& part : unpack_fatbin(bytes)) choices.push_back(read_prebuilt(part));
    if (choices.empty()) {
      fail(Status::Unsupported, "the fatbin holds no cubin or PTX. Build it without link-time optimisation.");
    }
  } else {
    choices.push_back(read_prebuilt(bytes));
  }
  return choices;
}

Prebuilt choose_prebuilt(ByteView bytes, Target target) {
  std::vector<Prebuilt> choices = all_prebuilt(bytes);
  if (target.is_host()) return std::move(choices.front());

  Prebuilt& best = *std::ranges::max_element(choices, {}, [&](const Prebuilt& choice) {
    const int score = fitness(choice.contents.architecture, target);
    return std::pair(score != 0 && !needs_newer_driver(choice, target), score);
  });
  if (fitness(best.contents.architecture, target) == 0) {
    std::vector<std::string> names;
    names.reserve(choices.size());
    for (const Prebuilt& choice : choices) names.push_back(choice.image.target);
    fail(Status::Unsupported, "the image was built for ", join(names), " and cannot run on an sm_",
         target.architecture, " GPU. Build it with -arch=sm_", target.architecture,
         ", or compile its source.");
  }
  if (needs_newer_driver(best, target)) {
    fail(Status::Unsupported, "the image needs a driver for CUDA ",
         cuda_version_name(best.contents.cuda_version), ", but this one is for CUDA ",
         cuda_version_name(target.driver_version), ". Update the driver, or build a cubin with CUDA ",
         target.driver_version / 1000, ".");
  }
  return std::move(best);
}

}  // namespace cubind
