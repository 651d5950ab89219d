#include "collsim/libraries/mpi/model.hpp"

#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "collsim/core/registry/decision.hpp"
#include "collsim/libraries/mpi/host_work.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/spelling.hpp"

namespace collsim::libraries {
namespace {

/// Both libraries combine a local collective with messages between the groups' leaders.
std::string_view choose_between_groups(MpiFamily family, const CallFeatures& call) {
  using enum Collective;
  const bool is_direct = family == MpiFamily::mpich && call.total_size >= kibibytes(2);
  if (call.collective == gather) return is_direct ? "linear" : "local_gather_remote_send";
  if (call.collective == scatter) return is_direct ? "linear" : "remote_send_local_scatter";
  if (call.collective == allgather) return "local_gather_remote_bcast";
  if (is_reduce_scatter(call.collective)) return "remote_reduce_local_scatter";
  // The catalogue has one algorithm besides `auto` for each other collective.
  const auto algorithms = algorithms_for(call.collective, CommunicatorKind::inter);
  return (*std::ranges::find_if(algorithms,
                                [](const Algorithm* algorithm) {
                                  return algorithm->name != automatic_name &&
                                         !algorithm->is_plugged_in;
                                }))
      ->name;
}

Selection parse_forced_algorithm(const Library& library, const Options& options,
                                 const CallFeatures& call) {
  const std::string& text = options.at("algorithm");
  Selection selection = call.parse(text);
  if (!library.has_algorithm(*selection.algorithm)) {
    std::vector<std::string_view> names;
    for (const Algorithm* algorithm : algorithms_for(call.collective, call.communicator)) {
      if (library.has_algorithm(*algorithm)) names.push_back(algorithm->name);
    }
    throw InputError{fmt::format(
        "{} cannot be forced to use {} for {}; {}", library.name, selection.name(),
        name_of(call.collective),
        names.empty() ? R"(remove the option "algorithm")" : suggest(selection.name(), names))};
  }
  // The libraries do not segment unless they are told to.
  if (const auto segment = options.find("segment"); segment != options.end()) {
    selection.set_text("segment", segment->second);
  } else if (!text.contains("segment=") &&
             std::ranges::contains(selection.algorithm->parameters, "segment", &Parameter::name)) {
    selection.set("segment", 0);
  }
  return selection;
}

template <const MpiModel& model>
Task serve_nested_call(Comm comm, Invocation call);

template <const MpiModel& model>
Task serve_call(Comm comm, Invocation call, Inner forced) {
  const Selection selection = forced.get_selection() != nullptr
                                  ? *forced.get_selection()
                                  : choose_default(model, CallFeatures{call, comm});
  Endpoint& endpoint = comm.endpoint();
  endpoint.set_dispatcher(serve_nested_call<model>);
  endpoint.on_decision({.membership = comm.membership(),
                        .collective = call.collective,
                        .depth = comm.depth(),
                        .kind = Decision::Kind::served,
                        .selection = selection,
                        .component = selection.name(),
                        .note = model.title});
  charge_host_work(model.family, selection, comm, call);
  co_await run(selection, comm.nested(), call);
}

template <const MpiModel& model>
Task serve_nested_call(Comm comm, Invocation call) {
  return stands_aside(call) ? Task{} : serve_call<model>(comm, call, Inner{0});
}

template <const MpiModel& model>
void register_model(std::vector<Registration>& registrations) {
  for (const CommunicatorKind kind : {CommunicatorKind::intra, CommunicatorKind::inter}) {
    for (const Collective collective : all_collectives()) {
      if (!is_defined_on(collective, kind)) continue;
      const Registration registration{
          serve_call<model>,
          {.name = model.name,
           .serves = {{collective}},
           .communicator = kind,
           .summary = model.title,
           .parameters = {Parameter::inner("algorithm", collective,
                                           Parameter::Level::communicator)},
           .same_bits = collective == Collective::allreduce,
           .is_listed = false}};
      registrations.push_back(registration);
    }
  }
}

std::vector<Registration> register_models() {
  std::vector<Registration> registrations;
  register_model<open_mpi_4_0_model>(registrations);
  register_model<open_mpi_4_1_model>(registrations);
  register_model<open_mpi_5_0_model>(registrations);
  register_model<mpich_model>(registrations);
  return registrations;
}

const std::vector<Registration> model_registrations = register_models();

}  // namespace

Selection choose_default(const MpiModel& model, const CallFeatures& call) {
  if (call.communicator == CommunicatorKind::inter)
    return call.parse(choose_between_groups(model.family, call));
  if (is_neighborhood(call.collective)) return call.parse("direct");
  if (call.ranks == 1) return call.parse(automatic_name);
  return model.apply_fallback(model.choose(call), call);
}

Selection select_with_model(const Library& library, const MpiModel& model, const Query& query) {
  const CallFeatures call{query.spec, query.mode};
  const bool is_forced = query.options.contains("algorithm");
  if (!is_forced && query.options.contains("segment"))
    throw InputError{R"(the option "segment" applies to a forced algorithm; add "algorithm")"};
  const Selection chosen =
      is_forced ? model.apply_fallback(parse_forced_algorithm(library, query.options, call), call)
                : choose_default(model, call);
  Selection selection = call.parse(model.name);
  selection.set_text("algorithm", to_string(chosen));
  return selection;
}

}  // namespace collsim::libraries
