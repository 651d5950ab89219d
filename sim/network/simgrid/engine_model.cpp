#include "collsim/sim/network/simgrid/engine_model.hpp"

#include <cmath>
#include <exception>
#include <memory>
#include <utility>

#include <simgrid/kernel/resource/Model.hpp>
#include <simgrid/s4u/Engine.hpp>

#include "collsim/platform/simgrid/version_adapter.hpp"

namespace collsim::sim {
namespace {

/// A turn of the engine's loop costs more than most instants, and no other model has any events.
constexpr int instants_per_turn = 64;

class StepperModel final : public simgrid::kernel::resource::Model {
 public:
  StepperModel() : Model{"collsim flow"} {}

  void run(Stepper& stepper) {
    stepper_ = &stepper;
    reached_ = 0;
    simgrid::s4u::Engine::get_instance()->run();
    stepper_ = nullptr;
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  double next_occurring_event(double /*now*/) override {
    constexpr double no_event = -1;
    if (stepper_ == nullptr || error_) return no_event;
    const double next = stepper_->next_instant();
    if (std::isinf(next)) return no_event;
    return std::fdim(next, std::exchange(reached_, next));
  }

  // An exception must not unwind the engine, which serves later runs too.
  void update_actions_state(double /*now*/, double /*delta*/) override try {
    if (stepper_ != nullptr) stepper_->step(instants_per_turn);
  } catch (...) {
    error_ = std::current_exception();
  }

  Stepper* stepper_ = nullptr;
  double reached_ = 0;
  std::exception_ptr error_;
};

std::shared_ptr<StepperModel> add_model_to_engine() {
  auto* const engine = simgrid::s4u::Engine::get_instance();
  // The engine cannot run without a zone, though a plain cluster needs nothing in it.
  if (engine->get_all_netpoints().empty()) platform::simgrid_adapter::add_empty_zone();
  auto model = std::make_shared<StepperModel>();
  engine->add_model(model);
  return model;
}

}  // namespace

void run_in_engine(Stepper& stepper) {
  // Only the engine owns it.
  static StepperModel* const model = add_model_to_engine().get();
  model->run(stepper);
}

}  // namespace collsim::sim
