#pragma once

#include <string_view>
#include <vector>

namespace collsim::platform {

/// The key of a struct's member. A struct lists its members once, for the scenario reader, the
/// list of valid keys and the handover to `smpirun`:
///
///     void visit_fields(this auto& self, auto&& visit) { visit(Field{"hosts"}, self.hosts); }
struct Field {
  std::string_view key;
  /// A field with an example is required, and the error for its absence shows the example.
  std::string_view example = {};
};

struct IgnoreField {
  void operator()(Field /*field*/, const auto& /*member*/) const {}
};

template <class Struct>
concept HasFields = requires(Struct object) { object.visit_fields(IgnoreField{}); };

template <HasFields Struct>
std::vector<std::string_view> list_keys() {
  std::vector<std::string_view> keys;
  const Struct object{};
  object.visit_fields([&](Field field, const auto& /*member*/) { keys.push_back(field.key); });
  return keys;
}

}  // namespace collsim::platform
