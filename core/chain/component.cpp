#include "collsim/core/chain/component.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "collsim/core/chain/algorithm_link.hpp"
#include "collsim/core/chain/component_init_state.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/spelling.hpp"

namespace collsim {
namespace {

struct Maker {
  MakeComponent make;
  std::vector<std::string_view> samples;
};

std::map<std::string_view, Maker>& makers() {
  static std::map<std::string_view, Maker> instance;
  return instance;
}

}  // namespace

bool Attempt::is_active(const Injection& fault, Stage stage) const {
  return fault.stage == stage && (fault.transport.empty() || fault.transport == transport_) &&
         (fault.call_number == 0 ||
          fault.call_number == comm.endpoint().init_state().get_call_count());
}

bool Attempt::is_on_this_rank(const Injection& fault) const {
  if (fault.place == Injection::Place::a_switch) return comm.rank() == 0;
  return fault.place == Injection::Place::all_ranks ||
         fault.rank == comm.membership().local[comm.rank()];
}

bool Attempt::meets(Stage stage) const {
  return std::ranges::any_of(injections_, [&](const Injection& fault) {
    return is_active(fault, stage) && is_on_this_rank(fault);
  });
}

bool Attempt::transport_meets(Stage stage) const {
  return std::ranges::any_of(injections_, [&](const Injection& fault) {
    return !fault.transport.empty() && is_active(fault, stage) && is_on_this_rank(fault);
  });
}

bool Attempt::may_transport_fail() const {
  return std::ranges::contains(injections_, transport_, &Injection::transport);
}

bool Attempt::switch_meets(Stage stage) const {
  return std::ranges::any_of(injections_, [&](const Injection& fault) {
    return is_active(fault, stage) && fault.place == Injection::Place::a_switch;
  });
}

void Attempt::report(std::string_view component, Decision::Kind kind, std::string_view note) const {
  comm.endpoint().on_decision({.membership = comm.membership(),
                               .collective = call.collective,
                               .depth = comm.depth() - 1,
                               .kind = kind,
                               .component = component,
                               .note = note});
}

void register_component(std::string_view name, MakeComponent make,
                        std::vector<std::string_view> samples) {
  makers().emplace(name, Maker{make, std::move(samples)});
}

std::span<const std::string_view> sample_settings_of(std::string_view name) {
  return makers().at(name).samples;
}

std::vector<std::string_view> component_names() {
  std::vector<std::string_view> names;
  for (const auto& [name, maker] : makers()) names.push_back(name);
  return names;
}

std::unique_ptr<Component> make_component(std::string_view name, Settings& settings) {
  if (const auto found = makers().find(name); found != makers().end()) {
    return found->second.make(settings);
  }
  std::vector<std::string_view> algorithms;
  for (const Algorithm* algorithm : all_algorithms()) algorithms.push_back(algorithm->name);
  if (std::ranges::contains(algorithms, name))
    return std::make_unique<AlgorithmLink>(name, settings);

  std::vector<std::string_view> names = component_names();
  std::string advice = suggest(name, names) + ", or name an algorithm";
  names.append_range(algorithms);
  if (std::string near = suggest(name, names); near.ends_with('?')) advice = std::move(near);
  throw InputError{fmt::format("unknown component \"{}\"; {}", name, advice)};
}

}  // namespace collsim
