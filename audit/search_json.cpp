#include "collsim/audit/search.hpp"
#include "collsim/results/json_forms.hpp"

namespace nlohmann {

template <>
struct adl_serializer<collsim::verify::FailedCase> {
  static void to_json(json& out, const collsim::verify::FailedCase& in) {
    out = {{"case", to_string(in.test)}, {"failure", in.failure}};
  }
  static void from_json(const json& in, collsim::verify::FailedCase& out) {
    out.test = collsim::verify::parse_case(in.at("case").get<std::string>());
    in.at("failure").get_to(out.failure);
  }
};

}  // namespace nlohmann

namespace collsim::audit {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CaseTally, cases, failed, unchecked)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cause, shrunk, symptoms, kernels, functions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SearchResult, collective, tallies, causes, unconfirmed, launches)

std::string serialise_result(const SearchResult& result) { return json_line(result); }

std::optional<SearchResult> parse_search_result(std::string_view line) {
  try {
    return nlohmann::json::parse(line).get<SearchResult>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace collsim::audit
