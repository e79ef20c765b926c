#include "compile/compile.h"

#include <algorithm>
#include <functional>

#include "compile/cache.h"
#include "compile/digest.h"
#include "compile/host_compiler.h"
#include "compile/nvrtc.h"
#include "compile/passes.h"
#include "compile/prebuilt.h"
#include "compile/targets.h"

namespace cubind {
namespace {

/// The host device's types come from NVRTC as a GPU's do. Every supported NVRTC knows this architecture.
constexpr Architecture kHostArchitecture{.number = 75, .is_virtual = true};

/// The cached result for this unit and `purpose`, or else what `build` makes, which is then cached.
std::shared_ptr<const Program> cached_or_built(const Unit& unit, const std::string& purpose,
                                               const std::function<void(Program&)>& build) {
  const std::optional<Cache> cache = unit.fingerprint ? Cache::from_environment() : std::nullopt;
  Digest key;
  key.add(unit.fingerprint.value_or(""));
  key.add(purpose);
  if (auto found = cache ? cache->find(key.hex()) : nullptr) return found;
  auto program = std::make_shared<Program>();
  build(*program);
  try {
    // A header that was edited meanwhile may have been read in either state.
    if (cache && Unit(unit.source, unit.toolkit).fingerprint == unit.fingerprint)
      cache->store(key.hex(), *program);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the source was removed; the result still stands.
  }
  return program;
}

Image& add_image(Program& program, const Unit& unit, Architecture architecture) {
  CodeCompile code = compile_code(unit, architecture);
  // NVRTC runs one compile at a time, so nothing is gained by starting this one before the names are known.
  const TypesCompile types = compile_types(unit, architecture, code.contents, Provenance::SameSource);
  code.image.interface = describe(code.contents, types, Provenance::SameSource);
  if (program.log.find(code.log) == std::string::npos)
    program.log += cat(program.log.empty() ? "" : "\n", code.log);
  return program.images.emplace_back(std::move(code.image));
}

void add_host_image(Program& program, const Unit& unit) {
  Image& image = add_image(program, unit, kHostArchitecture);
  image.target = kHostTarget;
  image.format = ImageFormat::HostLibrary;
  image.bytes = compile_for_host(unit.source, unit.text, *image.interface);
}

Architecture supported_architecture(const Unit& unit, const std::string& name) {
  const std::optional<Architecture> architecture = parse_architecture(name);
  if (!architecture) {
    fail(Status::InvalidArgument, "'", name,
         "' is not a target. Targets are written as sm_90, sm_90a, compute_90 ", "or host.");
  }
  const Nvrtc& nvrtc = Nvrtc::of(unit.toolkit);
  if (std::ranges::binary_search(nvrtc.architectures(), architecture->number)) return *architecture;
  std::vector<std::string> known;
  for (const int number : nvrtc.architectures()) known.push_back(cat("sm_", number));
  fail(Status::Unsupported, "NVRTC ", cuda_version_name(nvrtc.version()), " cannot compile for ", name,
       ". It knows ", join(known), ".");
}

Architecture architecture_for_device(const Unit& unit, Target target) {
  const Nvrtc& nvrtc = Nvrtc::of(unit.toolkit);
  const Architecture usual = architecture_for(target, nvrtc.version(), nvrtc.architectures());
  if (unit.options.architecture.empty() || unit.options.architecture == "native") return usual;
  const Architecture chosen = supported_architecture(unit, unit.options.architecture);
  if (fitness(chosen, target) == 0) {
    fail(Status::Unsupported, "code for ", unit.options.architecture, " cannot run on an sm_",
         target.architecture, " GPU. Leave out the -arch option, and the device's own is used.");
  }
  return chosen;
}

/// The image's own architecture, so that __CUDA_ARCH__ is the same, or else the nearest that NVRTC knows.
Architecture architecture_for_types(const Unit& unit, Architecture built_for) {
  const std::vector<int>& known = Nvrtc::of(unit.toolkit).architectures();
  const auto nearest = std::ranges::lower_bound(known, built_for.number);
  if (nearest != known.end() && *nearest == built_for.number) return built_for;
  return {.number = nearest != known.end() ? *nearest : known.back()};
}

std::string purpose_of(Target target) {
  if (target.is_host()) return "host " + host_compiler_identity();
  return cat("device ", target.architecture, " ", target.driver_version);
}

/// Host code may have instantiated templates when the image was built, and the host device needs them too.
Source with_templates_of(Source source, const Interface& interface) {
  const auto add = [&](const EntityName& entity) {
    if (entity.listed && entity.aliases.empty() && entity.name.ends_with('>'))
      source.names.push_back(entity.name);
  };
  for (const KernelInfo& kernel : interface.kernels) {
    if (std::ranges::count(interface.kernels, kernel.name, &KernelInfo::name) == 1) add(kernel);
  }
  std::ranges::for_each(interface.globals, add);
  return source;
}

}  // namespace

std::shared_ptr<const Program> compile(const Source& source, Target target) {
  const Unit unit(source, find_toolkit(target));
  return cached_or_built(unit, purpose_of(target), [&](Program& program) {
    if (target.is_host()) return add_host_image(program, unit);
    add_image(program, unit, architecture_for_device(unit, target));
  });
}

std::shared_ptr<const Program> compile(const Source& source, std::span<const std::string> targets) {
  if (targets.empty()) fail(Status::InvalidArgument, "name at least one target, such as sm_90 or host");
  std::vector<std::string> names;
  Target oldest;
  for (const std::string& name : targets) {
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
    const int number = parse_architecture(name).value_or(Architecture{}).number;
    if (number != 0 && (oldest.is_host() || number < oldest.architecture)) oldest.architecture = number;
  }
  const Unit unit(source, find_toolkit(oldest));
  if (!unit.options.architecture.empty()) {
    fail(Status::InvalidArgument, "the -arch option conflicts with the list of targets. Add '",
         unit.options.architecture, "' to that list instead.");
  }
  const bool has_host = std::ranges::find(names, kHostTarget) != names.end();
  const std::string purpose = cat("targets ", join(names), " ", has_host ? purpose_of({}) : "");
  return cached_or_built(unit, purpose, [&](Program& program) {
    for (const std::string& name : names) {
      if (name != kHostTarget) supported_architecture(unit, name);
    }
    for (const std::string& name : names) {
      if (name == kHostTarget) {
        add_host_image(program, unit);
      } else {
        add_image(program, unit, supported_architecture(unit, name));
      }
    }
  });
}

std::shared_ptr<const Program> import_image(ByteView image, const Source* source, Target target) {
  Prebuilt prebuilt = choose_prebuilt(image, target);
  if (source == nullptr) {
    if (target.is_host()) {
      fail(Status::Unsupported, "the host device cannot run a prebuilt image (this one is for ",
           prebuilt.image.target,
           "). Give its source with source=, which it runs instead, or load it on a GPU.");
    }
    prebuilt.image.interface = describe(prebuilt.contents);
    return std::make_shared<Program>(Program{.images = {std::move(prebuilt.image)}});
  }
  // This NVRTC only reads types, so the driver need not be able to load its output.
  const Unit unit(*source, find_toolkit({.architecture = target.architecture}));
  Digest digest;
  digest.add(as_text(prebuilt.image.bytes));
  return cached_or_built(unit, cat("image ", digest.hex(), " ", purpose_of(target)), [&](Program& program) {
    const Architecture architecture = architecture_for_types(unit, prebuilt.contents.architecture);
    const TypesCompile types = compile_types(unit, architecture, prebuilt.contents, Provenance::Prebuilt);
    prebuilt.image.interface = describe(prebuilt.contents, types, Provenance::Prebuilt);
    if (target.is_host()) {
      add_host_image(program, Unit(with_templates_of(*source, *prebuilt.image.interface), unit.toolkit));
    } else {
      program.images.push_back(std::move(prebuilt.image));
    }
  });
}

}  // namespace cubind
