#include "collsim/scenarios/read_fields.hpp"

namespace collsim::scenarios {

void FieldReader::read(std::string_view key, std::optional<Bytes>& size) const {
  if (const auto bytes = section_.number(key, NumberKind::size)) size = Bytes{*bytes};
}

void FieldReader::read(std::string_view key, std::optional<Seconds>& time) const {
  constexpr Seconds absent{-1};
  Seconds given = absent;
  section_.read(key, given);
  if (given != absent) time = given;
}

void FieldReader::read(std::string_view key, std::optional<double>& number) const {
  if (const auto value = section_.one(key)) number = value->fraction();
}

void FieldReader::read(std::string_view key, std::optional<BytesPerSecond>& rate) const {
  if (const auto value = section_.one(key)) rate = value->rate();
}

void FieldReader::read(std::string_view key, std::vector<BytesPerSecond>& rates) const {
  const auto list = section_.list(key);
  for (std::size_t i = 0; list && i < list->length(); ++i) rates.push_back((*list)[i].rate());
}

platform::Routing::Policy FieldReader::parse_routing_policy(const Value& name) {
  using platform::Routing;
  return static_cast<Routing::Policy>(name.choice("routing", Routing::policy_names));
}

void FieldReader::read(std::string_view key, platform::Routing::Policy& policy) const {
  if (const auto name = section_.one(key)) policy = parse_routing_policy(*name);
}

void FieldReader::read(std::string_view key, platform::Sharp::Lock& lock) const {
  using platform::Sharp;
  if (const auto name = section_.one(key))
    lock = static_cast<Sharp::Lock>(name->choice("lock", Sharp::lock_names));
}

void FieldReader::read(std::string_view key, std::optional<platform::Sharp>& sharp) const {
  const auto given = section_.one(key);
  if (!given) return;
  if (!given->is_object()) {
    sharp = given->parse(platform::sharp_generation);
    return;
  }
  std::vector<std::string_view> known{"generation"};
  known.append_range(platform::list_keys<platform::Sharp>());
  given->allow_keys(known);
  const Section section = section_.inner(key, *given);
  const auto generation = section.one("generation");
  sharp = generation ? generation->parse(platform::sharp_generation) : platform::Sharp{};
  FieldReader{section}.read_fields(*sharp);
}

}  // namespace collsim::scenarios
