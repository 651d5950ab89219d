#include "collsim/verify/campaign/case_range.hpp"

#include "collsim/results/json_forms.hpp"

namespace collsim::verify {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CaseRange, batch, first, last, is_dropped)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CaseRangeResult, cases, with_buffers, failed, unchecked,
                                   failures, note)

std::string to_line(const CaseRange& case_range) { return json_line(case_range); }
std::string to_line(const CaseRangeResult& result) { return json_line(result); }

CaseRange parse_case_range(std::string_view line) {
  return nlohmann::json::parse(line).get<CaseRange>();
}

CaseRangeResult parse_case_range_result(std::string_view line) {
  return nlohmann::json::parse(line).get<CaseRangeResult>();
}

}  // namespace collsim::verify
