#include "collsim/core/chain/chain.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "collsim/core/chain/agreement.hpp"
#include "collsim/core/chain/component_init_state.hpp"
#include "collsim/support/error.hpp"

namespace collsim {
namespace {

constexpr std::size_t max_links = 4096;

/// Calls nested deeper go straight to `auto`, so that no two algorithms can call each other
/// forever.
constexpr int deepest_offer = 3;

void validate_fault_scope(const Injection& fault, const Component::Traits& traits) {
  if (!fault.transport.empty() && !std::ranges::contains(traits.transports, fault.transport)) {
    throw InputError{fmt::format("{} has no transport \"{}\"; it has {}{}", fault.component,
                                 fault.transport, traits.transports.empty() ? "none" : "",
                                 fmt::join(traits.transports, ", "))};
  }
  if (fault.call_number != 0 && (fault.stage == Stage::context || fault.stage == Stage::creation)) {
    throw InputError{fmt::format("the stage {} runs only once, so its fault cannot name call {}",
                                 name_of(fault.stage), fault.call_number)};
  }
}

}  // namespace

Chain::Chain(ChainText text) : text_{std::move(text)} {
  if (text_.links.empty() || text_.links.size() > max_links) {
    throw InputError{
        fmt::format("a chain has from 1 to {} links, such as sharp and auto", max_links)};
  }
  for (const LinkText& link : text_.links) add_link(link);
  for (const Injection& fault : text_.faults) add_fault(fault);
  static const LinkText last_resort{std::string{automatic_name}};
  add_link(last_resort);
}

void Chain::add_link(const LinkText& text) {
  Settings settings{text};
  links_.push_back({text.name, LinkRule{settings}, make_component(text.name, settings)});
  settings.refuse_unknown();
  const Component::Traits traits = links_.back().component->traits();
  traits_.uses_switches |= traits.uses_switches;
  traits_.has_state |= traits.has_state;
  traits_.same_bits &= traits.same_bits;
}

void Chain::add_fault(const Injection& fault) {
  if (!std::ranges::contains(links_, fault.component, &Link::name)) {
    throw InputError{
        fmt::format("a fault is injected into \"{}\", which is not in the chain", fault.component)};
  }
  for (Link& link : links_) {
    if (link.name != fault.component) continue;
    const Component::Traits traits = link.component->traits();
    if (!std::ranges::contains(traits.stages, fault.stage)) {
      std::vector<std::string_view> stages(traits.stages.size());
      std::ranges::transform(traits.stages, stages.begin(),
                             [](Stage each) { return name_of(each); });
      throw InputError{fmt::format("{} has no stage {}; it has {}{}", link.name,
                                   name_of(fault.stage), stages.empty() ? "none" : "",
                                   fmt::join(stages, ", "))};
    }
    if (fault.place == Injection::Place::a_switch && !traits.uses_switches) {
      throw InputError{fmt::format("{} uses no switch; put the fault on a rank", link.name)};
    }
    validate_fault_scope(fault, traits);
    link.faults.push_back(fault);
  }
  may_end_in_error_ |= fault.stage == Stage::error;
  last_faulty_call_ = std::max(last_faulty_call_, fault.call_number);
  traits_.has_state |= fault.call_number != 0;
}

std::string_view Chain::Link::refusal(const Facts& facts, const CallContext& context) const {
  const std::string_view reason = rule.refusal(facts, context.mode);
  return reason.empty() ? component->refusal(facts, context) : reason;
}

bool Chain::declines_outright(const Facts& facts, const CallContext& context) const {
  return std::none_of(links_.begin(), links_.end() - 1,
                      [&](const Link& link) { return link.refusal(facts, context).empty(); });
}

std::vector<Decline> Chain::outright_declines(const Facts& facts,
                                              const CallContext& context) const {
  std::vector<Decline> declines;
  for (const Link& link : std::span{links_}.first(links_.size() - 1)) {
    declines.push_back({std::string{link.name}, std::string{link.refusal(facts, context)}});
  }
  return declines;
}

Task Chain::serve(const Comm& comm, const Invocation& call, LocalFacts local) const {
  if (comm.depth() == 0 && last_faulty_call_ != 0) comm.endpoint().init_state().count_call();
  if (comm.depth() == 0 && may_end_in_error_) return offer_and_share_errors(comm, call, local);
  return offer(comm, call, local);
}

Task Chain::offer(Comm comm, Invocation call, LocalFacts local) const {
  if (stands_aside(call)) co_return;
  Attempt attempt{comm, call, local};
  if (text_.is_shmem && comm.depth() == 0 && attempt.facts.size == Bytes{0}) {
    attempt.component_ = "shmem";
    attempt.serve("an empty reduction ends at once");
    co_return;
  }
  const std::span<const Link> all{links_};
  for (const Link& link : comm.depth() > deepest_offer ? all.last(1) : all) {
    attempt.component_ = link.name;
    attempt.injections_ = link.faults;
    attempt.transport_ = {};
    attempt.answer_ = Decision::Kind::entered;
    if (const auto reason = link.refusal(attempt.facts, comm.endpoint().context());
        !reason.empty()) {
      attempt.decline(reason);
      continue;
    }
    co_await link.component->serve(attempt);
    if (attempt.answer_ == Decision::Kind::entered) {
      throw Fault{FaultKind::misuse, fmt::format("{} neither served nor declined", link.name)};
    }
    if (attempt.answer_ == Decision::Kind::failed) comm.endpoint().end_in_error();
    if (attempt.answer_ != Decision::Kind::declined) break;
  }
}

// A nested call fails on its own group only, and the other ranks must not trust what they then get.
Task Chain::offer_and_share_errors(Comm comm, Invocation call, LocalFacts local) const {
  co_await offer(comm, call, local);
  Count has_error = comm.endpoint().has_ended_in_error() ? 1 : 0;
  co_await agree_on_largest(comm, has_error);
  if (has_error != 0) comm.endpoint().end_in_error();
}

}  // namespace collsim
