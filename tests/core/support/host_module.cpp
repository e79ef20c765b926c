#include "support/host_module.h"

#include "compile/compile.h"

namespace cubind {

Backend& host() {
  static const std::unique_ptr<Backend> backend = make_host_backend();
  return *backend;
}

HostModule::HostModule(const Source& source) : HostModule(compile(source, Target{})) {}

HostModule::HostModule(std::shared_ptr<const Program> program)
    : program_(std::move(program)), image_(host().load(program_->images.front())) {}

Function& HostModule::function(std::string_view name) const {
  return image_->function(find_kernel(*program_->images.front().interface, name));
}

Address HostModule::address(std::string_view name) const {
  return image_->global(find_global(*program_->images.front().interface, name));
}

Ints tabulate(int count, const std::function<int(int)>& value) {
  Ints values(count);
  for (int i = 0; i < count; ++i) values[i] = value(i);
  return values;
}

testing::AssertionResult fails(const std::function<void()>& action, Status status,
                               std::initializer_list<std::string_view> phrases) {
  try {
    action();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (error.status() != status) return testing::AssertionFailure() << "another status: " << message;
    for (const std::string_view phrase : phrases) {
      if (message.find(phrase) == message.npos)
        return testing::AssertionFailure() << "no '" << phrase << "' in: " << message;
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace cubind
