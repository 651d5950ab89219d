#pragma once

#include <memory>

#include "collsim/platform/fabric.hpp"
#include "collsim/sim/network/flow/stepper.hpp"
#include "collsim/sim/network/model.hpp"
#include "collsim/sim/network/network.hpp"

namespace collsim::sim {

/// All that the models need of SimGrid. It is loaded only for an XML file or a stock model, because
/// loading SimGrid, and the ns-3 that it links, takes longer than most simulations.
class SimgridLibrary {
 public:
  /// Throws an InputError if it is not installed.
  static SimgridLibrary& load();
  static bool is_in_use();

  /// Builds the process's one platform, which lasts until the process ends.
  virtual platform::Fabric& build(const platform::Description& description, Model model) = 0;
  /// After `build` with a stock model.
  virtual std::unique_ptr<Network> make_stock_network() = 0;
  /// After `build` with another model.
  virtual void run_in_engine(Stepper& stepper) = 0;

 protected:
  ~SimgridLibrary() = default;
};

}  // namespace collsim::sim
