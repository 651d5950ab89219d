#include "collsim/sim/network/cluster.hpp"

#include <optional>
#include <stdexcept>

#include "collsim/platform/validate.hpp"
#include "collsim/sim/network/flow/flow_network.hpp"
#include "collsim/sim/network/loggops.hpp"
#include "collsim/sim/network/loggp.hpp"
#include "collsim/sim/network/simgrid_library.hpp"

namespace collsim::sim {
namespace {

bool needs_simgrid(const platform::Description& description, Model model) {
  return is_stock(model) || std::holds_alternative<platform::XmlFile>(description.topology);
}

}  // namespace

struct Cluster::Parts {
  Model model;
  /// Null for a generated topology under our own models.
  SimgridLibrary* simgrid = nullptr;
  std::optional<platform::Fabric> own_fabric;
  platform::Fabric* fabric = nullptr;
  bool is_spent = false;
  platform::LogGops loggops;
};

Cluster::Cluster(const platform::Description& description, Model model)
    : parts_{std::make_unique<Parts>(Parts{model})} {
  platform::validate(description);
  parts_->loggops = description.loggops;
  if (!can_build(description, model)) {
    throw std::logic_error{"SimGrid's engine is in use; this cluster needs a new process"};
  }
  if (needs_simgrid(description, model)) {
    parts_->simgrid = &SimgridLibrary::load();
    parts_->fabric = &parts_->simgrid->build(description, model);
  } else {
    parts_->fabric = &parts_->own_fabric.emplace(description);
  }
  if ((model == Model::loggp || model == Model::loggops) && !fabric().streams().empty()) {
    throw platform::KeyError{"/background",
                             "loggp has no links for streams to share; give a \"load\" instead, or "
                             "use the flow model"};
  }
}

Cluster::~Cluster() = default;

bool Cluster::can_build(const platform::Description& description, Model model) {
  return !needs_simgrid(description, model) || !SimgridLibrary::is_in_use();
}

platform::Fabric& Cluster::fabric() const { return *parts_->fabric; }

platform::NodeId Cluster::host_count() const { return fabric().host_count(); }

std::string Cluster::node_name(platform::NodeId node) const { return fabric().node_name(node); }

bool Cluster::can_run() const { return !parts_->is_spent; }

std::unique_ptr<Network> Cluster::new_network(LinkQuotient* quotient) {
  if (!can_run()) throw std::logic_error{"a stock model serves one run in a process"};
  if (is_flow_model(parts_->model)) {
    const auto solver = parts_->model == Model::flow ? SolverChoice::fast : SolverChoice::exact;
    return make_flow_network(fabric(), solver, parts_->simgrid, quotient);
  }
  if (parts_->model == Model::loggp) return make_loggp_network(fabric());
  if (parts_->model == Model::loggops) return make_loggops_network(parts_->loggops);
  parts_->is_spent = true;
  return parts_->simgrid->make_stock_network();
}

}  // namespace collsim::sim
