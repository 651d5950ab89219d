#include <optional>

#include "collsim/platform/simgrid/computed_fabric.hpp"
#include "collsim/platform/simgrid/engine.hpp"
#include "collsim/platform/simgrid/simgrid_platform.hpp"
#include "collsim/platform/simgrid/xml_wiring.hpp"
#include "collsim/sim/network/simgrid/engine_model.hpp"
#include "collsim/sim/network/simgrid/stock.hpp"
#include "collsim/sim/network/simgrid_library.hpp"

namespace collsim::sim {
namespace {

class Library final : public SimgridLibrary {
  platform::Fabric& build(const platform::Description& description, Model model) override {
    if (is_stock(model)) {
      platform::start_engine(name_of(model).substr(name_of(model).find(':') + 1));
      return stock_.emplace(description).fabric();
    }
    platform::start_engine("CM02");
    fabric_ = platform::computed_fabric(description);
    if (fabric_) return *fabric_;
    using platform::XmlWiring;
    return fabric_.emplace(
        description, std::make_unique<XmlWiring>(std::get<platform::XmlFile>(description.topology),
                                                 XmlWiring::Features::constant_links));
  }

  std::unique_ptr<Network> make_stock_network() override {
    return sim::make_stock_network(*stock_);
  }
  void run_in_engine(Stepper& stepper) override { sim::run_in_engine(stepper); }

  std::optional<platform::SimgridPlatform> stock_;
  std::optional<platform::Fabric> fabric_;
};

}  // namespace
}  // namespace collsim::sim

extern "C" collsim::sim::SimgridLibrary* collsim_simgrid_library() {
  // Never freed: the engine's zone and callbacks refer to it.
  static auto* const library = new collsim::sim::Library;
  return library;
}
