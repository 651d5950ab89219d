#pragma once

#include <map>
#include <string>
#include <vector>

#include "collsim/scenarios/point.hpp"
#include "collsim/support/json/value.hpp"

namespace collsim::scenarios {

/// Finds the keys that a scenario gives or sweeps, and that can change none of its points. A key
/// that is merely part of a preset or a platform file does not count as given.
class KeyEffects {
 public:
  /// `scenario` is patched by the point's variant, and `platform` is its entry for this point.
  void add_point(const Point& point, const Value& scenario, const Value& platform);

  /// One sentence for each such key, with the reason.
  std::vector<std::string> list_keys_without_effect() const;

 private:
  /// Notes that the key has no effect on one point if `has_no_effect`, and otherwise may have one.
  void record(const std::string& key, bool has_no_effect, std::string_view reason);

  /// Empty for a key that may have an effect on some point.
  std::map<std::string, std::string_view> reasons_;
};

}  // namespace collsim::scenarios
