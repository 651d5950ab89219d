#include "collsim/platform/handover.hpp"

#include <limits>
#include <unordered_map>

#include <nlohmann/json.hpp>

#include "collsim/support/error.hpp"

using Json = nlohmann::json;

template <class Unit, class Number>
struct nlohmann::adl_serializer<collsim::Quantity<Unit, Number>> {
  static void to_json(Json& json, collsim::Quantity<Unit, Number> amount) { json = amount.value; }
  static void from_json(const Json& json, collsim::Quantity<Unit, Number>& amount) {
    // JSON has no infinity, which is the rate of work that costs nothing, and writes it as null.
    amount.value = json.is_null() ? std::numeric_limits<Number>::infinity() : json.get<Number>();
  }
};

template <collsim::platform::HasFields Struct>
struct nlohmann::adl_serializer<Struct> {
  static void to_json(Json& json, const Struct& object) {
    json = Json::object();
    object.visit_fields([&](auto field, const auto& member) {
      if constexpr (requires { member.has_value(); }) {
        if (member) json[field.key] = *member;
      } else {
        json[field.key] = member;
      }
    });
  }
  static void from_json(const Json& json, Struct& object) {
    object.visit_fields([&]<class Member>(auto field, Member& member) {
      if constexpr (requires { member.has_value(); }) {
        if (json.contains(field.key))
          member = json.at(field.key).template get<typename Member::value_type>();
      } else {
        json.at(field.key).get_to(member);
      }
    });
  }
};

namespace collsim::platform {

namespace {

template <std::size_t Index = 0>
Topology decode_topology(const Json& shape, std::size_t kind) {
  if constexpr (Index + 1 < std::variant_size_v<Topology>) {
    if (kind != Index) return decode_topology<Index + 1>(shape, kind);
  }
  return shape.get<std::variant_alternative_t<Index, Topology>>();
}

}  // namespace

std::string encode_description(const Description& description) {
  Json json = description;
  json["kind"] = description.topology.index();
  std::visit([&](const auto& shape) { json["shape"] = shape; }, description.topology);
  return json.dump();
}

Description decode_description(std::string_view text) try {
  const Json json = Json::parse(text);
  auto description = json.get<Description>();
  description.topology = decode_topology(json.at("shape"), json.at("kind"));
  return description;
} catch (const Json::exception& error) {
  throw InputError{std::string{platform_variable} + " was not written by collsim: " + error.what()};
}

bool needs_rank_hosts(const Description& description) {
  if (std::holds_alternative<XmlFile>(description.topology)) return false;
  return description.inner || description.nics > 1 || !has_switches(description.topology) ||
         description.routing.policy != Routing::Policy::static_routes;
}

std::vector<std::string> name_rank_hosts(const Description& description,
                                         std::vector<std::string> node_names) {
  if (!needs_rank_hosts(description)) return node_names;
  std::unordered_map<std::string, int> rank_counts;
  for (std::string& name : node_names) {
    if (const int index = rank_counts[name]++; index > 0) name += '@' + std::to_string(index);
  }
  return node_names;
}

std::string get_node_of_rank_host(const std::string& name) {
  return name.substr(0, name.rfind('@'));
}

std::vector<std::string> simgrid_options(std::string_view network_model) {
  std::vector<std::string> options{"network/model:" + std::string{network_model},
                                   "surf/precision:1e-15"};
  if (network_model != "CM02") return options;
  // When two messages start together on the same first link, the lazy update of SimGrid 3.32 does
  // not slow down those that the second one meets further on, and overfills their link.
  options.insert(options.end(), {"network/crosstraffic:0", "network/TCP-gamma:1e30",
                                 "network/optim:Full", "network/maxmin-selective-update:no"});
  return options;
}

}  // namespace collsim::platform
