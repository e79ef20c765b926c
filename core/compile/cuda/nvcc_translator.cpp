#include <algorithm>
#include <iterator>
#include <set>

#include "compile/cuda/nvcc.h"
#include "compile/cuda/nvrtc.h"
#include "compile/source/stage.h"
#include "platform/files.h"
#include "platform/folders.h"
#include "platform/process.h"
#include "program/targets.h"
#include "reflect/names.h"
#include "reflect/ptx/syntax.h"

namespace cubind {
namespace {

using Arguments = std::vector<std::string>;

constexpr std::string_view kAddressPrefix = "__cubind_address_";

/// Each address initialises a variable. For types that is a device variable, so that the PTX shows its
/// symbol. For code it is a host variable, so that the image gains nothing.
std::string instantiations(std::span<const std::string> addresses, Purpose purpose) {
  std::string text = cat("\n\n", line_directive(kNamesFile));
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    text += cat(purpose == Purpose::Types ? "__device__ " : "", "auto ", kAddressPrefix, i, " = ",
                addresses[i], "\n;\n");
  }
  return text;
}

/// Reads `name = symbol;` or `name = generic(symbol);`.
std::string symbol_held_by(std::string_view ptx, const std::string& name) {
  const std::size_t at = ptx.find(name + " = ");
  if (at == std::string_view::npos) return "";
  PtxTokens tokens(ptx.substr(at + name.size() + 3));
  const std::string_view first = tokens.take();
  return std::string(tokens.take_if("(") ? tokens.take() : first);
}

void refuse_shell_syntax(const std::string& flag) {
  const std::size_t at = flag.find_first_of("\"'`$\\;&|<>()*?[]{}~#\n");
  if (at == std::string::npos) return;
  fail(Status::InvalidArgument, "nvcc would hand '", flag, "' to a shell, which acts on its '", flag[at],
       "'. Write it without that character; defines and include folders may hold any.");
}

class NvccTranslator final : public Translator {
 public:
  NvccTranslator(const Unit& unit, Architecture architecture, Purpose purpose, Reads& reads)
      : unit_(unit),
        reads_(reads),
        architecture_(architecture),
        purpose_(purpose),
        stage_(unit, Stage::Folders::Renamed) {
    if (stage_.path("").find_first_of("\"'$`\\,\n") != std::string::npos) {
      fail(Status::Unsupported, "nvcc cannot work in the folder '", stage_.path(""),
           "'. Set TMPDIR to one with no quotes, commas or dollar signs in its path.");
    }
    const Arguments flags = purpose == Purpose::Types ? unit.options.flags_for_types() : unit.options.flags;
    for (const std::string& flag : flags) {
      if (!is_directive(flag) && !is_only_for_nvrtc(flag)) flags_.push_back(flag);
    }
    std::ranges::for_each(flags_, refuse_shell_syntax);
    // With these, <array>, <tuple> and lambdas work in kernels as they do under NVRTC.
    flags_.insert(flags_.end(), {"--expt-relaxed-constexpr", "--extended-lambda"});
    std::ranges::copy(nvcc_cxx_flags(unit.options), std::back_inserter(flags_));
    write_source_file(stage_.path("macros.h"), macro_directives(flags));
  }

  Translation run(const std::string& appendix, std::span<const std::string> addresses) override {
    ++compiler_runs();
    const std::string main_file = stage_.main_file("cu");
    write_source_file(main_file, cat(stage_.pre_includes(), line_directive(unit_.name), unit_.text, appendix,
                                     instantiations(addresses, purpose_)));
    Architecture for_ptx = architecture_;
    for_ptx.is_virtual = true;
    Arguments search = {"-Xcompiler", cat("-imacros,'", stage_.path("macros.h"), "'")};
    for (const std::string& folder : stage_.quote_folders)
      search.insert(search.end(), {"-Xcompiler", cat("-iquote,'", folder, "'")});
    for (const std::string& folder : stage_.folders) search.insert(search.end(), {"-I", folder});
    search.insert(search.end(), {"-MD", "-MF", stage_.path("unit.d"), "-ptx", main_file});

    Translation result;
    if (!step(search, for_ptx, "unit.ptx", result)) return result;
    const std::string ptx(as_text(read_file(stage_.path("unit.ptx"))));
    note_files(result);
    result.ptx = stage_.with_own_paths(ptx) + '\0';
    for (std::size_t i = 0; purpose_ == Purpose::Types && i < addresses.size(); ++i) {
      result.symbols.push_back(symbol_held_by(ptx, cat(kAddressPrefix, i)));
    }
    if (!architecture_.is_virtual) {
      if (!step({"-cubin", stage_.path("unit.ptx")}, architecture_, "unit.cubin", result)) return result;
      result.cubin = read_file(stage_.path("unit.cubin"));
    }
    result.succeeded = true;
    return result;
  }

 private:
  bool step(const Arguments& action, Architecture architecture, std::string_view output,
            Translation& result) const {
    Arguments command = {unit_.toolkit.compiler, "-arch=" + architecture_name(architecture), "-o",
                         stage_.path(output)};
    command.insert(command.end(), flags_.begin(), flags_.end());
    command.insert(command.end(), action.begin(), action.end());
    const ProcessResult process = run_to_make(stage_.path(output), command);
    result.log += cat(result.log.empty() ? "" : "\n", stage_.with_own_paths(process.output));
    result.log.erase(result.log.find_last_not_of("\n ") + 1);
    return process.made_file;
  }

  void note_files(Translation& result) const {
    std::set<std::string> paths;
    for (const std::string& file : files_in_rule(as_text(read_file(stage_.path("unit.d"))))) {
      // The source is listed by the name that its #line gives it.
      if (file == unit_.name) continue;
      stage_.note_read(file, reads_);
      if (stage_.holds(file) || unit_.files.contains(file)) continue;
      const std::string folder = parent_folder(file);
      paths.insert(holds_own_file(folder) ? file : folder);
    }
    result.system_paths.assign(paths.begin(), paths.end());
  }

  [[nodiscard]] bool holds_own_file(const std::string& folder) const {
    const auto is_inside = [start = folder + "/"](const std::string& file) {
      return file.starts_with(start);
    };
    return is_inside(unit_.name) || std::ranges::any_of(unit_.files, is_inside);
  }

  const Unit& unit_;
  Reads& reads_;
  Architecture architecture_;
  Purpose purpose_;
  Stage stage_;
  Arguments flags_;
};

}  // namespace

std::unique_ptr<Translator> nvcc_translator(const Unit& unit, Architecture architecture, Purpose purpose,
                                            Reads& reads) {
  return std::make_unique<NvccTranslator>(unit, architecture, purpose, reads);
}

}  // namespace cubind
