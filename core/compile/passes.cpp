#include "compile/passes.h"

#include <algorithm>
#include <optional>

#include "compile/bridges.h"
#include "compile/compiler_log.h"
#include "compile/nvrtc.h"
#include "compile/source_text.h"
#include "compile/targets.h"
#include "reflect/probe.h"

namespace cubind {
namespace {

/// Asking about every struct of a large library would cost more than the compile that it may save.
constexpr std::size_t kMostGuesses = 256;

/// Each round reaches at least one pointer further. This ends a chain of types that templates make endless.
constexpr int kMostRounds = 100;

/// Runs NVRTC over one unit with one set of flags.
class Pass {
 public:
  Pass(const Unit& unit, Architecture architecture, std::vector<std::string> flags)
      : unit_(unit),
        search_(unit),
        input_{.name = source_name(unit.source), .flags = std::move(flags), .headers = search_.in_memory} {
    input_.flags.push_back("--gpu-architecture=" + architecture_name(architecture));
    for (const std::string& folder : search_.folders) input_.flags.push_back("--include-path=" + folder);
    for (const std::string& name : unit.source.names) {
      // A variable needs the &, and a kernel allows it.
      const bool is_address =
          name.find('&') < name.find('<') || name.starts_with('(') || name.starts_with("static_cast");
      input_.name_expressions.push_back(is_address ? name : "&" + name);
    }
  }

  NvrtcOutput run(const std::string& appendix) {
    input_.text = unit_.text + appendix;
    return Nvrtc::of(unit_.toolkit).run(input_);
  }

  [[nodiscard]] const HeaderSearch& search() const { return search_; }

  [[noreturn]] void refuse(const NvrtcOutput& output) const {
    fail(Status::CompileFailed, "cannot compile ", input_.name, ":\n", output.log, advice_for(output.log));
  }

  void add_aliases(ImageContents& contents, const NvrtcOutput& output) const {
    const auto add = [&](EntityName& entity) {
      for (std::size_t i = 0; i < output.symbols.size(); ++i) {
        if (output.symbols[i] != entity.symbol) continue;
        entity.aliases.push_back(unit_.source.names[i]);
        entity.listed = true;
      }
    };
    std::ranges::for_each(contents.kernels, add);
    std::ranges::for_each(contents.globals, add);
  }

 private:
  const Unit& unit_;
  HeaderSearch search_;
  NvrtcInput input_;
};

class TypesPass {
 public:
  TypesPass(const Unit& unit, Architecture architecture)
      : unit_(unit), pass_(unit, architecture, unit.options.flags_for_types()) {}

  TypesCompile run(const ImageContents& image, Provenance provenance) {
    if (provenance == Provenance::Prebuilt) probe_.instantiate_templates_of(image);
    for (const std::string& type : unit_.source.types)
      result_.named_types.emplace_back(type, probe_.name_type(type));
    probe_.ask_about(image);
    for (std::size_t i = 0; i < std::min(unit_.declared_types.size(), kMostGuesses); ++i) {
      probe_.ask(unit_.declared_types[i]);
    }
    for (int round = 1; compile_once() && round < kMostRounds; ++round) {
      if (!probe_.extend(result_.contents, *result_.debug, unit_.namespaces)) break;
    }
    return std::move(result_);
  }

 private:
  /// Returns false if the probe had to be given up.
  bool compile_once() {
    NvrtcOutput output = pass_.run(probe_.text());
    while (!output.succeeded && drop_failed_questions(output.log)) output = pass_.run(probe_.text());
    if (output.succeeded) {
      keep(output);
      return true;
    }
    // No question is to blame. The source is then at fault, or defines a macro that breaks the whole probe.
    if (result_.debug) return false;
    const NvrtcOutput plain = probe_.text().empty() ? output : pass_.run("");
    if (!plain.succeeded) pass_.refuse(plain);
    if (!result_.named_types.empty()) pass_.refuse(output);
    keep(plain);
    return false;
  }

  bool drop_failed_questions(const std::string& log) {
    const std::vector<Diagnostic> errors = errors_in(log, kProbeFile);
    // An error in the source itself makes the probe's errors meaningless.
    if (!errors.empty() && errors[0].lines.empty()) return false;
    bool dropped = false;
    for (const Diagnostic& error : errors) {
      for (const std::size_t line : error.lines) {
        const std::optional<std::size_t> number = probe_.drop_line(line);
        dropped = dropped || number.has_value();
        for (const auto& [type, wanted] : result_.named_types) {
          if (number != wanted) continue;
          fail(Status::CompileFailed, "'", type, "' in types= is not a type that ", source_name(unit_.source),
               " declares: ", error.message, ". Write it as C++ would at the end of the file.");
        }
      }
    }
    return dropped;
  }

  void keep(const NvrtcOutput& output) {
    result_.contents = read_ptx(output.ptx);
    pass_.add_aliases(result_.contents, output);
    std::vector<std::string> toolkit_dirs = pass_.search().system_folders;
    // With no headers there is still the difference between a file and a built-in declaration.
    if (toolkit_dirs.empty()) toolkit_dirs.push_back(unit_.toolkit.library);
    result_.debug = std::make_unique<DebugInfo>(result_.contents, toolkit_dirs);
    settle_listing(result_.contents, *result_.debug);
  }

  const Unit& unit_;
  Pass pass_;
  Probe probe_;
  TypesCompile result_;
};

}  // namespace

CodeCompile compile_code(const Unit& unit, Architecture architecture) {
  Pass pass(unit, architecture, unit.options.flags);
  NvrtcOutput output = pass.run("");
  if (!output.succeeded) pass.refuse(output);
  CodeCompile result{.image = {.target = architecture_name(architecture)}, .log = std::move(output.log)};
  result.contents = read_ptx(output.ptx);
  if (architecture.is_virtual) {
    result.image.format = ImageFormat::Ptx;
    result.image.bytes.assign(as_bytes(output.ptx).begin(), as_bytes(output.ptx).end());
  } else {
    // What can be loaded is what the cubin holds, but only PTX shows who uses dynamic shared memory.
    const std::vector<KernelInfo> in_ptx = std::move(result.contents.kernels);
    result.image.bytes = std::move(output.cubin);
    result.contents = read_cubin(result.image.bytes);
    for (const KernelInfo& twin : in_ptx) {
      if (!twin.uses_dynamic_shared) continue;
      const auto kernel = std::ranges::find(result.contents.kernels, twin.symbol, &KernelInfo::symbol);
      if (kernel != result.contents.kernels.end()) kernel->uses_dynamic_shared = true;
    }
  }
  pass.add_aliases(result.contents, output);
  return result;
}

TypesCompile compile_types(const Unit& unit, Architecture architecture, const ImageContents& image,
                           Provenance provenance) {
  architecture.is_virtual = true;
  return TypesPass(unit, architecture).run(image, provenance);
}

}  // namespace cubind
