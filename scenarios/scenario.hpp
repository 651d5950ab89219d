#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collsim/scenarios/point.hpp"

namespace collsim::workloads {
struct DistinctCall;
}

namespace collsim::scenarios {

/// Keeps the points that have, for each key named, one of the values named.
class PointFilter {
 public:
  /// Takes `KEY=VALUE`. Throws InputError.
  void add(std::string_view condition);
  bool admits(const Coordinates& coordinates) const;
  const Coordinates& conditions() const { return conditions_; }

 private:
  Coordinates conditions_;
};

/// What the command line changes in a scenario.
struct Overrides {
  std::optional<sim::Model> model;
  PointFilter only;
  /// If set, each point is swept over what this gives for it, which must not be empty. An
  /// InputError that it throws blames the scenario.
  std::function<std::vector<Selection>(const Point&)> algorithms;
  /// If set, a point that has a workload is replaced by a point for each call that this gives.
  std::function<const std::vector<workloads::DistinctCall>&(const Point&)> workload_calls;
};

/// A scenario file, with its sweep expanded. It keeps only the choices that lead to each point, so
/// a point is read again whenever it is asked for.
class Scenario {
 public:
  /// Reads and checks every point. Throws an InputError with the file, the place and a likely fix.
  explicit Scenario(const std::string& path, Overrides overrides = {});
  ~Scenario();

  const std::string& path() const;
  /// Its own, and those that it names.
  std::vector<std::string> files() const;
  const std::string& text() const;
  const std::string& name() const;
  /// Equal for scenarios that give the same points.
  std::uint64_t digest() const;

  /// A sentence for each key that it gives or sweeps, and that can change none of its points.
  std::vector<std::string> list_keys_without_effect() const;
  /// False if no point has injected faults.
  bool may_have_faults() const;

  std::size_t size() const;
  Point point(std::size_t index) const;

  /// Each rank's host. Throws an InputError, as the constructor does, if they do not fit: only the
  /// platform's builder knows the hosts of an XML file.
  std::vector<platform::NodeId> place(const Point& point, const platform::Fabric& fabric) const;

  /// Throws an InputError that blames a key of a point's platform, such as "/slow_links/0/name".
  [[noreturn]] void refuse_platform(const Point& point, std::string_view pointer,
                                    std::string_view problem) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace collsim::scenarios
