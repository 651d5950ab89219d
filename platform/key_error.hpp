#pragma once

#include <string>
#include <utility>

#include "collsim/support/error.hpp"

namespace collsim::platform {

/// An input error that knows which key is at fault, so that a file's reader can say where it is.
class KeyError : public InputError {
 public:
  KeyError(std::string key, std::string problem)
      : InputError{key + ": " + problem}, key_{std::move(key)}, problem_{std::move(problem)} {}

  /// A JSON pointer from the object that was checked, such as "/down/1".
  const std::string& key() const { return key_; }
  /// The cause and the likely fix.
  const std::string& problem() const { return problem_; }

 private:
  std::string key_;
  std::string problem_;
};

}  // namespace collsim::platform
