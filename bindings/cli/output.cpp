#include "output.h"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <random>

namespace cubind_cli {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_write(const std::string& path, const std::string& why) {
  throw Failure(cat("cannot write '", path, "': ", why), CUBIND_FILE_ERROR);
}

/// Where a write to `path` lands. A rename onto a link would replace the link instead.
fs::path resolved(const std::string& path) {
  std::error_code error;
  fs::path place = fs::weakly_canonical(fs::absolute(path), error);
  // weakly_canonical does not follow a link whose target does not exist yet.
  std::error_code ignored;
  for (int links = 0; !error && fs::is_symlink(place, ignored); ++links) {
    constexpr int kMostLinks = 40;
    if (links == kMostLinks) cannot_write(path, std::generic_category().message(ELOOP));
    const fs::path target = fs::read_symlink(place, error);
    if (!error) place = fs::weakly_canonical(place.parent_path() / target, error);
  }
  if (error) cannot_write(path, error.message());
  return place;
}

/// A file's new contents, which lie beside it until they are complete.
class Draft {
 public:
  Draft(std::string path, std::string_view contents)
      : path_(std::move(path)),
        place_(resolved(path_)),
        draft_(place_.parent_path() / cat(".cubind-", std::random_device()(), ".tmp")) {
    std::error_code ignored;
    if (fs::exists(path_, ignored) && !fs::is_regular_file(place_, ignored))
      cannot_write(path_, "it is not a regular file");
    std::FILE* file = std::fopen(draft_.c_str(), "wbx");
    if (file == nullptr) cannot_write(path_, std::generic_category().message(errno));
    const bool written = std::fwrite(contents.data(), 1, contents.size(), file) == contents.size();
    if (std::fclose(file) != 0 || !written) {
      const std::string why = std::generic_category().message(errno);
      fs::remove(draft_, ignored);
      cannot_write(path_, why);
    }
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    std::error_code ignored;
    fs::remove(draft_, ignored);
  }

  void commit() const {
    std::error_code error;
    fs::rename(draft_, place_, error);
    if (error) cannot_write(path_, error.message());
  }

 private:
  std::string path_;
  fs::path place_;
  fs::path draft_;
};

std::string for_make(const std::string& path) {
  if (path.find('\n') != std::string::npos)
    throw Failure(cat("a dependency file cannot name '", path, "', which holds a line break"));
  std::string text;
  for (const char letter : path) {
    if (letter == ' ' || letter == '#' || letter == ':') text += '\\';
    if (letter == '$') text += '$';
    text += letter;
  }
  return text;
}

std::string make_rule(const std::string& output, std::vector<std::string> files) {
  // A prerequisite that never exists keeps the output out of date.
  if (files.empty()) files.push_back(output + ".unknown-inputs");
  std::string rule = for_make(output) + ":";
  for (const std::string& file : files) rule += " \\\n  " + for_make(file);
  rule += "\n";
  // Each file gets an empty rule. Without one, make stops once a header has been deleted.
  for (const std::string& file : files) rule += cat("\n", for_make(file), ":\n");
  return rule;
}

void refuse_inputs(const std::string& path, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (fs::equivalent(path, input, ignored)) cannot_write(path, "it is one of the inputs");
  }
}

}  // namespace

void deliver(const Output& output, std::string_view contents, const Input& input, const Program& program) {
  if (output.path.empty()) {
    std::cout << contents;
    return;
  }
  for (const std::string& path : {output.path, output.depfile}) {
    refuse_inputs(path, input.files);
    refuse_inputs(path, program.files);
    if (is_source(path)) cannot_write(path, "it is named like a source file");
  }
  const Draft result(output.path, contents);
  if (!output.depfile.empty()) {
    if (resolved(output.depfile) == resolved(output.path))
      cannot_write(output.depfile, "it is the output too");
    // The depfile is written first, so that make never judges a new output by an old list of files.
    Draft(output.depfile, make_rule(output.path, program.files)).commit();
  }
  result.commit();
}

}  // namespace cubind_cli
