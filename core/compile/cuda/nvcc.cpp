#include "compile/cuda/nvcc.h"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <map>
#include <mutex>

#include "platform/files.h"
#include "platform/folders.h"
#include "platform/process.h"
#include "program/targets.h"

namespace cubind {
namespace {

constexpr int kOldestVersion = 12000;

std::vector<std::string> places_for_nvcc() {
  if (const auto only = environment_variable("CUBIND_NVCC")) return {*only};
  std::vector<std::string> places;
  const auto add = [&](const std::string& place) {
    if (std::ranges::find(places, place) == places.end()) places.push_back(place);
  };
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    if (const auto root = environment_variable(name)) add(*root + "/bin/nvcc");
  }
  add("nvcc");
  for (const Toolkit& toolkit : search_toolkits().found) add(root_of(toolkit) + "/bin/nvcc");
  for (const char* place : {"/usr/local/cuda/bin/nvcc", "/opt/cuda/bin/nvcc"}) add(place);
  return places;
}

/// The number that follows `mark` at or after `at`, which moves past it; 0 if there is none.
int number_after(std::string_view text, std::string_view mark, std::size_t& at) {
  at = text.find(mark, at);
  if (at == std::string_view::npos) return 0;
  at += mark.size();
  int number = 0;
  std::from_chars(text.data() + at, text.data() + text.size(), number);
  return number;
}

CompilerFacts ask(const std::string& program) {
  CompilerFacts facts{.name = "nvcc"};
  const std::string version = run_process(std::vector<std::string>{program, "--version"}).output;
  std::size_t at = 0;
  facts.version = 1000 * number_after(version, "release ", at);
  facts.version += 10 * number_after(version, ".", at);
  const std::string list = run_process(std::vector<std::string>{program, "--list-gpu-arch"}).output;
  at = 0;
  while (const int number = number_after(list, "compute_", at)) facts.architectures.push_back(number);
  std::ranges::sort(facts.architectures);
  if (facts.version < kOldestVersion || facts.architectures.empty()) {
    fail(Status::Unavailable, "'", program, "' is not nvcc 12 or later");
  }
  return facts;
}

/// The value of each variable that nvcc adds to its command line, or to that of one of its steps.
std::vector<std::string> flags_in_variables() {
  std::vector<std::string> values;
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "INCLUDES", "SYSTEM_INCLUDES",
                           "CUDAFE_FLAGS", "NVVM_FLAGS", "PTXAS_FLAGS", "OCG_FLAGS"}) {
    values.push_back(environment_variable(name).value_or(""));
  }
  return values;
}

std::vector<std::string> compilers_named_by(std::span<const std::string> flags) {
  std::vector<std::string> compilers;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const std::string name = flags[i].substr(0, flags[i].find('='));
    if (name != "-ccbin" && name != "--compiler-bindir") continue;
    if (name != flags[i]) {
      compilers.push_back(flags[i].substr(name.size() + 1));
    } else if (i + 1 < flags.size()) {
      compilers.push_back(flags[i + 1]);
    }
  }
  return compilers;
}

}  // namespace

const CompilerFacts& nvcc_facts(const std::string& program) {
  static std::mutex mutex;
  // Never destroyed: another thread may be compiling while the process exits.
  static auto* const known = new std::map<std::string, CompilerFacts>;
  const std::scoped_lock lock(mutex);
  const auto found = known->find(program);
  return found != known->end() ? found->second : known->emplace(program, ask(program)).first->second;
}

Toolkit find_nvcc(Target target, std::string_view need) {
  ToolkitSearch search;
  for (const std::string& place : places_for_nvcc()) {
    search.tried.push_back(place == "nvcc" ? "PATH" : place);
    const std::optional<std::string> program = find_program(place);
    if (!program) continue;
    try {
      const std::string path = real_path(*program);
      search.found.push_back({.compiler = path,
                              .major = nvcc_facts(path).version / 1000,
                              .include_dirs = headers_for(path),
                              .is_nvcc = true});
    } catch (const Error& error) {
      search.tried.back() += cat(" (", error.what(), ")");
    }
  }
  if (search.found.empty()) {
    fail(Status::Unavailable, need,
         ", and no nvcc was found. Install the CUDA toolkit or conda-forge's cuda-nvcc, or set CUBIND_NVCC. ",
         "Places tried:\n  ", join(search.tried, "\n  "));
  }
  return choose_toolkit(search, target);
}

std::vector<std::string> nvcc_cxx_flags(const Options& options) {
  if (!compilers_named_by(options.flags).empty() || environment_variable("NVCC_CCBIN")) return {};
  return {"-ccbin", host_cxx_program()};
}

std::string nvcc_settings(const Options& options) {
  const std::vector<std::string> values = flags_in_variables();
  const Options added{.flags = split_at_any(join(values, " "))};
  std::vector<std::string> compilers = compilers_named_by(options.flags);
  std::ranges::copy(compilers_named_by(added.flags), std::back_inserter(compilers));
  if (const auto named = environment_variable("NVCC_CCBIN")) compilers.push_back(*named);

  std::string settings = cat(host_cxx_identity(), "\n", join(values, "\n"));
  for (const std::string& compiler : compilers) {
    // -ccbin may also name the folder that holds gcc.
    settings += cat("\n", compiler, stamp_of(find_program(compiler).value_or(compiler + "/gcc")));
  }
  return added.records_paths() ? cat(settings, "\n", real_path(".")) : settings;
}

std::optional<CxxFolders> nvcc_header_folders(const Unit& unit) {
  if (!are_known_flags(flags_in_variables())) return std::nullopt;
  std::vector<std::string> command = {unit.toolkit.compiler, "-Xcompiler", "-v"};
  std::ranges::copy(nvcc_cxx_flags(unit.options), std::back_inserter(command));
  for (const std::string& compiler : compilers_named_by(unit.options.flags))
    command.insert(command.end(), {"-ccbin", compiler});
  return searched_folders(command);
}

}  // namespace cubind
