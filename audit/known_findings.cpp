#include "collsim/audit/known_findings.hpp"

#include <algorithm>

#include "collsim/audit/grouping.hpp"
#include "collsim/support/json/files.hpp"
#include "collsim/support/json/value.hpp"

namespace collsim::audit {

KnownFindings::KnownFindings(const std::string& path) {
  Files files;
  const Value findings = Value{files.document(path)}.at("findings", "collsim audit --json writes");
  for (std::size_t index = 0; index < findings.length(); ++index) {
    const Value finding = findings[index];
    const FaultKind kind = finding.at("kind", "\"crash\"").parse(parse_fault_kind);
    std::vector<Value> names{finding.at("case", "\"bcast ranks=2 count=1\"")};
    if (const auto also = finding.find("also")) {
      for (std::size_t i = 0; i < also->length(); ++i) names.push_back((*also)[i]);
    }
    for (const Value& name : names) {
      if (name.text().empty()) continue;
      if (name.text().starts_with("MPI_")) {
        kernels_.insert(name.text());
        continue;
      }
      const verify::Case& test = entries_.emplace_back(name.parse(verify::parse_case), kind).test;
      if (is_in_a_kernel({test, {kind}})) kernels_.insert(kernel_name(test));
    }
  }
}

bool KnownFindings::subtract_from(Cause& cause) const {
  const verify::Case& test = cause.shrunk.test;
  if (!cause.kernels.empty()) {
    if (std::ranges::includes(kernels_, cause.kernels)) return true;
    std::erase_if(cause.kernels,
                  [this](const std::string& name) { return kernels_.contains(name); });
    return false;
  }
  return std::ranges::any_of(entries_, [&](const Entry& known) {
    if (!can_share_defect(known.kind, cause.shrunk.failure.kind)) return false;
    // The smallest size at which a memory fault shows varies from run to run.
    const bool has_same_trigger = share_entry(test, known.test) && traits_of(test).any() &&
                                  traits_of(test) == traits_of(known.test) &&
                                  kernel_name(test) == kernel_name(known.test);
    return has_same_trigger || contains(test, known.test);
  });
}

}  // namespace collsim::audit
