#include "collsim/reports/findings.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "collsim/reports/escape.hpp"
#include "collsim/reports/junit.hpp"
#include "collsim/reports/table.hpp"

namespace collsim::reports {
namespace {

using Json = nlohmann::ordered_json;

std::string title_of(const SubjectResult& subject) {
  return fmt::format("{}{}{}{}", name_of(subject.collective), subject.algorithm.empty() ? "" : "/",
                     subject.algorithm,
                     subject.communicator == CommunicatorKind::inter ? " (inter)" : "");
}

Verdict verdict_of(const SubjectResult& subject) {
  if (subject.failed > 0 || subject.lacks_cases) return Verdict::failed;
  if (subject.unchecked > 0) return Verdict::unchecked;
  return subject.cases > 0 ? Verdict::passed : Verdict::not_applicable;
}

std::string details_of(const Finding& finding) {
  const Failure& failure = finding.failure;
  std::string text;
  const auto line = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) text += fmt::format("  {:<10} {}\n", label, printable(value));
  };
  line("fault", to_string(Failure{failure.kind, failure.message, failure.rank, failure.element}));
  line("expected", failure.expected);
  line("actual", failure.actual);
  line("source", failure.source);
  line("case", finding.case_text);
  line("trigger", finding.trigger);
  line("also", fmt::format("{}", fmt::join(finding.also, "; ")));
  line("note", finding.note);
  line("baseline", finding.is_known ? "known" : "");
  line("program", finding.program);
  line("reproduce", finding.reproduce);
  return text;
}

/// With many subjects, those that passed are summed up by collective.
std::vector<SubjectResult> rows_of(const Verification& verification) {
  constexpr std::size_t max_listed = 30;
  if (verification.subjects.size() <= max_listed) return verification.subjects;
  std::vector<SubjectResult> rows;
  std::vector<SubjectResult> others;
  int summed = 0;
  for (const SubjectResult& subject : verification.subjects) {
    if (verdict_of(subject) != Verdict::passed) {
      others.push_back(subject);
      continue;
    }
    if (rows.empty() || rows.back().collective != subject.collective) {
      rows.push_back({subject.collective});
      summed = 0;
    }
    rows.back().algorithm = fmt::format("* ({})", ++summed);
    rows.back().cases += subject.cases;
    rows.back().with_buffers += subject.with_buffers;
  }
  rows.append_range(others);
  return rows;
}

bool has_only_known_findings(const Verification& verification) {
  bool has_finding = false;
  for (const SubjectResult& subject : verification.subjects) {
    if (!std::ranges::all_of(subject.findings, &Finding::is_known)) return false;
    has_finding = has_finding || !subject.findings.empty();
  }
  return has_finding;
}

std::string count_or_nothing(Count count) { return count == 0 ? "" : fmt::to_string(count); }

Json json_of(const Finding& finding) {
  const Failure& failure = finding.failure;
  Json json{{"collective", name_of(finding.collective)},
            {"algorithm", finding.algorithm},
            {"kind", name_of(failure.kind)},
            {"mode", name_of(finding.mode)},
            {"communicator", name_of(finding.communicator)},
            {"message", to_string(failure)},
            {"case", finding.case_text},
            {"reproduce", finding.reproduce}};
  if (failure.rank) json["rank"] = *failure.rank;
  if (failure.element) json["element"] = *failure.element;
  if (!failure.expected.empty()) json["expected"] = failure.expected;
  if (!failure.actual.empty()) json["actual"] = failure.actual;
  if (!failure.source.empty()) json["source"] = failure.source;
  if (!finding.trigger.empty()) json["trigger"] = finding.trigger;
  if (!finding.also.empty()) json["also"] = finding.also;
  if (!finding.note.empty()) json["note"] = finding.note;
  if (finding.is_known) json["known"] = true;
  if (!finding.program.empty()) json["program"] = finding.program;
  return json;
}

}  // namespace

std::string verification_text(const Verification& verification) {
  using enum Table::Align;
  Table table{{{"algorithm"},
               {"cases", right},
               {"on real bytes", right},
               {"failed", right},
               {"unchecked", right},
               {"verdict"}}};
  for (const SubjectResult& row : rows_of(verification)) {
    table.add_row({title_of(row), fmt::to_string(row.cases), fmt::to_string(row.with_buffers),
                   count_or_nothing(row.failed), count_or_nothing(row.unchecked),
                   std::string{name_of(verdict_of(row))}});
  }
  std::string text = table.text();
  std::size_t findings = 0;
  for (const SubjectResult& subject : verification.subjects) {
    for (const Finding& finding : subject.findings) {
      text += fmt::format("\n{}: {}\n{}", title_of(subject), name_of(finding.failure.kind),
                          details_of(finding));
      ++findings;
    }
    if (!subject.note.empty())
      text += fmt::format("\n{}: {}\n", title_of(subject), printable(subject.note));
  }
  const Count cases = verification.total(&SubjectResult::cases);
  const Count unchecked = verification.total(&SubjectResult::unchecked);
  return fmt::format("{}\n{} finding{} in {} case{}{}\n", text,
                     findings == 0 ? "No" : fmt::to_string(findings), findings == 1 ? "" : "s",
                     cases, cases == 1 ? "" : "s",
                     unchecked == 0 ? "" : fmt::format("; {} more were not checked", unchecked));
}

std::string verification_json(const Verification& verification) {
  Json findings = Json::array();
  Json algorithms = Json::array();
  for (const SubjectResult& subject : verification.subjects) {
    for (const Finding& finding : subject.findings) findings.push_back(json_of(finding));
    algorithms.push_back({{"collective", name_of(subject.collective)},
                          {"name", subject.algorithm},
                          {"communicator", name_of(subject.communicator)},
                          {"cases", subject.cases},
                          {"with_buffers", subject.with_buffers},
                          {"failed", subject.failed},
                          {"unchecked", subject.unchecked},
                          {"verdict", name_of(verdict_of(subject))}});
    if (!subject.note.empty()) algorithms.back()["note"] = subject.note;
  }
  const Json document{{"format", 1},
                      {"cases", verification.total(&SubjectResult::cases)},
                      {"unchecked", verification.total(&SubjectResult::unchecked)},
                      {"findings", findings},
                      {"algorithms", algorithms}};
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string verification_junit(std::string_view suite, const Verification& verification) {
  std::vector<TestCase> cases;
  const bool are_all_known = has_only_known_findings(verification);
  for (const SubjectResult& subject : verification.subjects) {
    TestCase test{fmt::format("{}.{}", name_of(subject.collective), name_of(subject.communicator)),
                  subject.algorithm};
    const bool is_known = subject.findings.empty()
                              ? are_all_known
                              : std::ranges::all_of(subject.findings, &Finding::is_known);
    if (subject.failed > 0 && is_known) {
      test.status = TestCase::Status::skipped;
      test.message = "its findings are in the baseline";
    } else if (!subject.findings.empty()) {
      test.status = TestCase::Status::failed;
      const Failure& first = subject.findings.front().failure;
      test.message = fmt::format("{}: {}", name_of(first.kind), to_string(first));
      for (const Finding& finding : subject.findings) {
        test.details += fmt::format("{}\n{}", name_of(finding.failure.kind), details_of(finding));
      }
    } else if (subject.lacks_cases) {
      test.status = TestCase::Status::failed;
      test.message = subject.note;
    } else if (subject.failed > 0) {
      test.status = TestCase::Status::failed;
      test.message = fmt::format("{} cases failed, for causes reported under another collective",
                                 subject.failed);
    } else if (verdict_of(subject) != Verdict::passed) {
      test.status = TestCase::Status::skipped;
      test.message = subject.unchecked > 0
                         ? fmt::format("{} cases were not checked", subject.unchecked)
                         : "no case meets its preconditions";
    }
    cases.push_back(std::move(test));
  }
  return junit_xml(suite, cases);
}

}  // namespace collsim::reports
