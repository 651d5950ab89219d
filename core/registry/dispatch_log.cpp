#include "collsim/core/registry/dispatch_log.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace collsim {
namespace {

void append(std::string& list, std::string_view item) {
  if (!item.empty()) list += fmt::format("{}{}", list.empty() ? "" : ", ", item);
}

}  // namespace

void DispatchLog::record_answer(const Decision& decision) {
  if (decision.kind == Decision::Kind::entered) {
    if (decision.selection.algorithm->name == automatic_name) return;
    unnamed_->component = decision.selection.algorithm->name;
    add(*std::exchange(unnamed_, std::nullopt));
    return;
  }

  const Answer answer{decision.kind,
                      decision.depth > 0 ? std::optional{decision.collective} : std::nullopt,
                      decision.component, decision.note};
  if (answer.kind == Decision::Kind::served && answer.component == automatic_name) {
    unnamed_ = answer;
  } else {
    add(answer);
  }
}

void DispatchLog::add(const Answer& answer) {
  if (!std::ranges::contains(answers_, answer)) answers_.push_back(answer);
}

void DispatchLog::add(const DispatchLog& other) {
  if (server_ == nullptr) server_ = other.server_;
  for (const Answer& answer : other.answers_) add(answer);
}

DispatchResult DispatchLog::get_result() const {
  if (answers_.empty()) return {server_ != nullptr ? std::string{server_->name} : ""};
  DispatchResult dispatch_result;
  std::string nested_servers;
  for (const auto& [kind, nested, component, note] : answers_) {
    const std::string nested_name{nested ? name_of(*nested) : ""};
    if (kind == Decision::Kind::declined) {
      dispatch_result.declined.push_back({std::string{component}, std::string{note}, nested_name});
      continue;
    }
    if (kind == Decision::Kind::failed)
      append(dispatch_result.error, fmt::format("{}: {}", component, note));
    if (nested) {
      append(nested_servers, fmt::format("{}: {}", nested_name, component));
    } else {
      append(dispatch_result.served_by, component);
      if (kind == Decision::Kind::served) append(dispatch_result.how, note);
    }
  }
  if (!nested_servers.empty()) dispatch_result.served_by += fmt::format(" ({})", nested_servers);
  return dispatch_result;
}

}  // namespace collsim
