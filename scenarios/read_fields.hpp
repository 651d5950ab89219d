#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collsim/platform/description.hpp"
#include "collsim/scenarios/sweep.hpp"

namespace collsim::scenarios {

/// Reads the members that a platform's structs list in `visit_fields`. Each overload of `read`
/// leaves its member alone if the key is absent.
class FieldReader {
 public:
  explicit FieldReader(Section section) : section_{std::move(section)} {}

  void read_fields(platform::HasFields auto& object) const {
    object.visit_fields([this](platform::Field field, auto& member) {
      if (!field.example.empty()) section_.object().at(field.key, field.example);
      this->read(field.key, member);
    });
    if constexpr (requires { object.apply_defaults(); }) object.apply_defaults();
  }

  void read(std::string_view key, auto& member) const { section_.read(key, member); }

  template <platform::HasFields Struct>
  void read(std::string_view key, std::optional<Struct>& member) const {
    if (const auto section = section_.section(key, platform::list_keys<Struct>()))
      FieldReader{*section}.read_fields(member.emplace());
  }

  template <platform::HasFields Struct>
  void read(std::string_view key, Struct& member) const {
    if (const auto section = section_.section(key, platform::list_keys<Struct>()))
      FieldReader{*section}.read_fields(member);
  }

  template <platform::HasFields Struct>
  void read(std::string_view key, std::vector<Struct>& items) const {
    const auto list = section_.list(key);
    if (list) items.clear();
    for (std::size_t i = 0; list && i < list->length(); ++i) {
      (*list)[i].allow_keys(platform::list_keys<Struct>());
      FieldReader{section_.inner(std::string{key} + '.' + std::to_string(i), (*list)[i])}
          .read_fields(items.emplace_back());
    }
  }

  void read(std::string_view key, std::optional<Bytes>& size) const;
  void read(std::string_view key, std::optional<Seconds>& time) const;
  void read(std::string_view key, std::optional<double>& number) const;
  void read(std::string_view key, std::optional<BytesPerSecond>& rate) const;
  void read(std::string_view key, std::vector<BytesPerSecond>& rates) const;
  void read(std::string_view key, platform::Routing::Policy& policy) const;
  void read(std::string_view key, platform::Sharp::Lock& lock) const;
  /// From a generation's name or an object.
  void read(std::string_view key, std::optional<platform::Sharp>& sharp) const;

  static platform::Routing::Policy parse_routing_policy(const Value& name);

 private:
  Section section_;
};

}  // namespace collsim::scenarios
