#include "collsim/core/registry/selection.hpp"

#include <bit>
#include <deque>
#include <mutex>
#include <set>

#include <fmt/core.h>

#include "collsim/core/chain/chain.hpp"
#include "collsim/core/nodes.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/spelling.hpp"
#include "collsim/support/text.hpp"
#include "collsim/support/unit_text.hpp"

namespace collsim {
namespace {

/// Equal selections get equal handles, which last as long as the process.
Count handle_of(const Selection& inner) {
  if (inner.algorithm->name == automatic_name) return 0;
  static std::mutex mutex;
  static std::deque<Selection> known;
  const std::scoped_lock lock{mutex};
  const auto found = std::ranges::find(known, inner);
  return std::bit_cast<Count>(found != known.end() ? &*found : &known.emplace_back(inner));
}

const Selection* named_by(Count handle) { return std::bit_cast<const Selection*>(handle); }

/// Null unless the parameter at `index` names an algorithm other than `auto`.
const Selection* inner_of(const Selection& outer, std::size_t index) {
  const bool is_inner = outer.algorithm->parameters[index].kind == Parameter::Kind::algorithm;
  return is_inner ? named_by(outer.values[index]) : nullptr;
}

std::optional<std::string> inner_refusal(const Selection& inner, const Parameter& parameter,
                                         Facts facts) {
  if (parameter.level == Parameter::Level::communicator) return inner.refusal(facts);
  const NodeLayout& layout = facts.nodes();
  const bool across = parameter.level == Parameter::Level::across_nodes;
  const bool all_alike = across || layout.is_uniform() || inner.algorithm->needs.empty();
  facts.collective = parameter.collective;
  facts.op_commutes = facts.op_commutes || !is_reduction(parameter.collective);
  for (int node = 0; node < (all_alike ? 1 : layout.node_count()); ++node) {
    facts.group = across ? layout.across_nodes(0) : layout.members_of(node);
    facts.ranks = facts.group.size;
    if (const auto refusal = inner.refusal(facts)) {
      return fmt::format("{}, {}", across ? "across nodes" : "inside a node", *refusal);
    }
  }
  return std::nullopt;
}

}  // namespace

Selection::Selection(const Algorithm& chosen) : algorithm{&chosen} {
  std::ranges::transform(chosen.parameters, values.begin(), &Parameter::default_value);
}

const Parameter& Selection::parameter(std::string_view name) const {
  const auto& declared = algorithm->parameters;
  const auto exact = std::ranges::find(declared, name, &Parameter::name);
  if (exact != declared.end()) return *exact;

  std::vector<std::string_view> names(declared.size());
  std::ranges::transform(declared, names.begin(), &Parameter::name);
  return declared[index_of_name(fmt::format("{} parameter", algorithm->name), name, names)];
}

void Selection::set(std::string_view name, Count value) {
  const Parameter& declared = parameter(name);
  if (declared.kind == Parameter::Kind::algorithm && value != 0) {
    throw InputError{fmt::format("the {} of {} must be the name of a {} algorithm, not {}", name,
                                 algorithm->name, name_of(declared.collective), value)};
  }
  if (value < declared.minimum || value > declared.maximum) {
    const bool low = value < declared.minimum;
    throw InputError{fmt::format("the {} of {} must be at {} {}, not {}", name, algorithm->name,
                                 low ? "least" : "most", low ? declared.minimum : declared.maximum,
                                 value)};
  }
  values[&declared - algorithm->parameters.data()] = value;
}

void Selection::set_text(std::string_view name, std::string_view value) {
  const Parameter& declared = parameter(name);
  if (declared.kind == Parameter::Kind::size) return set(name, parse_size(value).value);
  if (declared.kind != Parameter::Kind::algorithm) return set(name, parse_count(value));
  const bool is_whole = declared.level == Parameter::Level::communicator;
  values[&declared - algorithm->parameters.data()] = handle_of(parse_selection(
      declared.collective, is_whole ? algorithm->communicator : CommunicatorKind::intra, value));
}

std::string Selection::text_of(std::size_t index) const {
  if (algorithm->parameters[index].kind != Parameter::Kind::algorithm)
    return std::to_string(values[index]);
  const Selection* inner = inner_of(*this, index);
  return inner != nullptr ? to_string(*inner) : std::string{automatic_name};
}

bool Selection::same_bits() const {
  for (std::size_t i = 0; i < algorithm->parameters.size(); ++i) {
    const Selection* inner = inner_of(*this, i);
    if (inner != nullptr && inner->algorithm->collective == Collective::allreduce &&
        !inner->same_bits())
      return false;
  }
  return algorithm->same_bits;
}

std::optional<std::string> Selection::refusal(const Facts& facts) const {
  if (const Precondition* unmet = algorithm->unmet_precondition(facts)) {
    return fmt::format("{} needs {}", algorithm->name, unmet->description);
  }
  for (std::size_t i = 0; i < algorithm->parameters.size(); ++i) {
    const Selection* inner = inner_of(*this, i);
    if (inner == nullptr) continue;
    if (auto refusal = inner_refusal(*inner, algorithm->parameters[i], facts)) return refusal;
  }
  return std::nullopt;
}

std::string to_string(const Selection& selection) {
  std::string text{selection.algorithm->name};
  const auto& parameters = selection.algorithm->parameters;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    text += fmt::format("{}{}={}", i == 0 ? '(' : ',', parameters[i].name, selection.text_of(i));
  }
  return parameters.empty() ? text : text + ')';
}

Selection parse_selection(Collective collective, CommunicatorKind kind, std::string_view text) {
  auto [name, settings] = cut(trim(text), '(');
  Selection selection{find_algorithm(collective, kind, trim(name))};
  if (settings.ends_with(')')) {
    settings.remove_suffix(1);
  } else if (text.contains('(')) {
    throw InputError{fmt::format("\"{}\" must end in \")\"", text)};
  }
  std::set<const Parameter*> given;
  for (const std::string_view setting : split_at_outer_commas(settings)) {
    const auto [parameter, value] = cut(setting, '=');
    if (!given.insert(&selection.parameter(trim(parameter))).second) {
      throw InputError{fmt::format("{} is given twice; keep one", trim(parameter))};
    }
    selection.set_text(trim(parameter), trim(value));
  }
  return selection;
}

bool stands_aside(const Invocation& call) {
  return std::visit(
      [](const auto& arguments) {
        if constexpr (requires { arguments.root; }) return arguments.root == null_root;
        return false;
      },
      call.arguments);
}

Task run(const Selection& selection, const Comm& comm, const Invocation& call) {
  if (stands_aside(call)) return {};
  if (!selection.algorithm->needs.empty()) {
    const Facts facts = facts_of(call, comm);
    if (selection.algorithm->unmet_precondition(facts) != nullptr) {
      throw Fault{FaultKind::misuse, *selection.refusal(facts)};
    }
  }
  comm.endpoint().count_step({});
  comm.endpoint().on_decision({.membership = comm.membership(),
                               .collective = call.collective,
                               .depth = comm.depth(),
                               .selection = selection});
  return selection.algorithm->body(comm, call, selection.values);
}

Task dispatch(const Comm& comm, Collective collective, const Arguments& arguments) {
  if (const Chain* chain = comm.endpoint().context().chain) {
    return chain->serve(comm, {collective, arguments}, {});
  }
  if (const auto dispatcher = comm.endpoint().dispatcher())
    return dispatcher(comm, {collective, arguments});
  const Algorithm& automatic = find_algorithm(collective, comm.membership().kind(), automatic_name);
  return run(Selection{automatic}, comm, {collective, arguments});
}

const Selection* Inner::get_selection() const { return named_by(handle_); }

Task Inner::operator()(const Comm& comm, Collective collective, const Arguments& arguments) const {
  if (handle_ == 0) return dispatch(comm, collective, arguments);
  return run(*named_by(handle_), comm, {collective, arguments});
}

}  // namespace collsim
