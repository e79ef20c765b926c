#include "compile/cuda/translator.h"

#include "compile/cuda/nvcc.h"
#include "compile/cuda/nvcc_translator.h"
#include "compile/cuda/nvrtc.h"
#include "compile/source/bridges.h"
#include "compile/source/stage.h"
#include "platform/folders.h"
#include "program/targets.h"

namespace cubind {
namespace {

class NvrtcTranslator final : public Translator {
 public:
  NvrtcTranslator(const Unit& unit, Architecture architecture, Purpose purpose)
      : unit_(unit),
        search_(unit),
        input_{.name = unit.name,
               .flags = purpose == Purpose::Types ? unit.options.flags_for_types() : unit.options.flags,
               .headers = search_.in_memory} {
    input_.flags.push_back("--gpu-architecture=" + architecture_name(architecture));
    if (unit.has_encoded_files) use_decoded_files();
    for (const std::string& folder : search_.folders) input_.flags.push_back("--include-path=" + folder);
  }

  Translation run(const std::string& appendix, std::span<const std::string> addresses) override {
    input_.text = cat(preamble_, unit_.text, appendix);
    input_.name_expressions.assign(addresses.begin(), addresses.end());
    Translation result = Nvrtc::of(unit_.toolkit).run(input_);
    if (stage_) result.log = replace_all(std::move(result.log), input_.name, unit_.name);
    result.system_paths = search_.system_folders;
    return result;
  }

 private:
  void use_decoded_files() {
    const Stage& stage = stage_.emplace(unit_, Stage::Folders::AsGiven);
    // NVRTC looks for "..." beside the file that the source is said to be.
    const std::string home = real_path(parent_folder(unit_.name));
    input_.name = stage.decoded(cat(home, "/", unit_.name.substr(unit_.name.rfind('/') + 1)));
    search_.folders.push_back(home);
    search_.folders.insert(search_.folders.begin(), stage.folders.begin(), stage.folders.end());
    std::erase_if(input_.flags, [](const std::string& flag) { return flag.starts_with("--pre-include="); });
    preamble_ = stage.pre_includes() + line_directive(unit_.name);
  }

  const Unit& unit_;
  HeaderSearch search_;
  NvrtcInput input_;
  std::optional<Stage> stage_;
  std::string preamble_;
};

}  // namespace

std::unique_ptr<Translator> Translator::of(const Unit& unit, Architecture architecture, Purpose purpose) {
  if (unit.toolkit.is_nvcc) return nvcc_translator(unit, architecture, purpose);
  return std::make_unique<NvrtcTranslator>(unit, architecture, purpose);
}

CompilerFacts facts_of(const Toolkit& toolkit) {
  if (toolkit.is_nvcc) return nvcc_facts(toolkit.compiler);
  const Nvrtc& nvrtc = Nvrtc::of(toolkit);
  return {.name = "NVRTC", .version = nvrtc.version(), .architectures = nvrtc.architectures()};
}

}  // namespace cubind
