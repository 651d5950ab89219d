#pragma once

namespace collsim::sim {

/// A simulation that keeps its own time, from zero.
class Stepper {
 public:
  /// Infinite when nothing is left to do.
  virtual double next_instant() const = 0;
  /// Handles up to that many instants.
  virtual void step(int instants) = 0;

 protected:
  ~Stepper() = default;
};

}  // namespace collsim::sim
