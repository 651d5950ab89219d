#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collsim/core/registry/decision.hpp"

namespace collsim {

struct Decline {
  std::string component;
  std::string reason;
  std::string nested_in;  ///< The nested collective that it declined, or empty for the call itself.

  bool operator==(const Decline&) const = default;
};

/// Who served a call, and who declined it.
struct DispatchResult {
  /// With a chain, nested calls follow in brackets: `reduce_then_scatter (reduce: sharp, ...)`.
  std::string served_by;
  std::vector<Decline> declined;
  std::string how;    ///< What a component says of its way of serving, such as `streaming tree`.
  std::string error;  ///< Why the call ended in an error, if it did.
};

/// Sums up the decisions of the endpoints that report to it. It allocates only for what it
/// has not heard before.
class DispatchLog {
 public:
  void record(const Decision& decision) {
    if (decision.kind != Decision::Kind::entered || unnamed_) {
      record_answer(decision);
    } else if (server_ == nullptr && decision.selection.algorithm->name != automatic_name) {
      server_ = decision.selection.algorithm;
    }
  }

  void add(const DispatchLog& other);

  /// The chain must still exist.
  DispatchResult get_result() const;

 private:
  struct Answer {
    Decision::Kind kind;
    std::optional<Collective> nested;
    std::string_view component;
    std::string_view note;

    bool operator==(const Answer&) const = default;
  };

  void record_answer(const Decision& decision);
  void add(const Answer& answer);

  const Algorithm* server_ = nullptr;
  std::vector<Answer> answers_;
  /// `auto` has taken a call, and is about to enter the algorithm that will stand in its name.
  std::optional<Answer> unnamed_;
};

}  // namespace collsim
