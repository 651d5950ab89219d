#pragma once

#include <stdexcept>

namespace collsim {

/// The user's file or command line is at fault. The message says what, where and what to do.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A call that MPI defines as erroneous. It is thrown before any buffer is touched.
class CallError : public InputError {
 public:
  using InputError::InputError;
};

/// A component ended a valid call in an error, on all of its ranks. The result is undefined.
class CallFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace collsim
