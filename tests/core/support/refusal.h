#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string_view>

#include "base/error.h"

namespace cubind {

/// Whether `action` throws an Error with this status, whose message holds each of `parts`.
template <class Action>
testing::AssertionResult refused(const Action& action, Status status,
                                 std::initializer_list<std::string_view> parts = {}) {
  try {
    action();
  } catch (const Error& error) {
    const std::string message = spell_remedies(error.what());
    bool right = error.status() == status;
    for (const std::string_view part : parts) right = right && message.find(part) != std::string_view::npos;
    if (right) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "status " << static_cast<int>(error.status()) << ": " << message;
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace cubind
