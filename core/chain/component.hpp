#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "collsim/core/chain/injection.hpp"
#include "collsim/core/chain/settings.hpp"
#include "collsim/core/registry/decision.hpp"

namespace collsim {

/// What one rank alone knows of a call. A component must not act on it before the ranks agree.
struct LocalFacts {
  /// Whether the program passed only predefined types, and so contiguous data.
  bool has_predefined_types = true;
};

/// One call, as it is offered to one component on one rank.
class Attempt {
 public:
  Attempt(const Comm& program_comm, const Invocation& invocation, LocalFacts local_facts)
      : comm{program_comm.nested()},
        call{invocation},
        facts{facts_of(invocation, program_comm)},
        local{local_facts} {}

  /// A component gives exactly one of these answers, and the same on all ranks.
  /// The text must last as long as the component.
  void serve(std::string_view how = {}) { answer(Decision::Kind::served, how); }
  void decline(std::string_view reason) { answer(Decision::Kind::declined, reason); }
  void fail(std::string_view reason) { answer(Decision::Kind::failed, reason); }

  /// Records that a part of the component has passed the call on to another part.
  void note_decline(std::string_view part, std::string_view reason) const {
    report(part, Decision::Kind::declined, reason);
  }

  /// Whether any fault is injected into this component, which all ranks know.
  bool may_fail() const { return !injections_.empty(); }
  /// Whether this rank meets a fault at a stage. A group's first rank hears of its switch's.
  bool meets(Stage stage) const;
  bool switch_meets(Stage stage) const;
  /// From now on, this rank also meets the faults that name `transport`.
  void select_transport(std::string_view transport) { transport_ = transport; }
  std::string_view get_transport() const { return transport_; }
  /// As `meets`, but only for the faults that name the selected transport.
  bool transport_meets(Stage stage) const;
  /// Whether any fault names the selected transport, which all ranks know.
  bool may_transport_fail() const;

  const Comm comm;
  const Invocation call;
  const Facts facts;
  const LocalFacts local;

 private:
  friend class Chain;

  void answer(Decision::Kind kind, std::string_view note) {
    answer_ = kind;
    report(component_, kind, note);
  }
  void report(std::string_view component, Decision::Kind kind, std::string_view note) const;

  bool is_active(const Injection& fault, Stage stage) const;
  bool is_on_this_rank(const Injection& fault) const;

  std::string_view component_;
  std::string_view transport_;
  std::span<const Injection> injections_;
  Decision::Kind answer_ = Decision::Kind::entered;
};

/// A link of a chain. One object serves all ranks and calls, so it keeps no state but its settings.
class Component {
 public:
  struct Traits {
    bool uses_switches = false;
    /// Whether it needs a ComponentInitState, and so calls on a communicator to run one after
    /// another.
    bool has_state = false;
    bool same_bits = true;
    std::vector<Stage> stages;                 ///< Those at which a fault can be injected.
    std::vector<std::string_view> transports;  ///< Those that a fault can name.
  };

  virtual ~Component() = default;

  virtual Traits traits() const = 0;

  /// Why it declines at once, from what all ranks know alike. Empty if it will try.
  virtual std::string_view refusal(const Facts& facts, const CallContext& context) const = 0;

  /// A decline must leave the input as it was.
  virtual Task serve(Attempt& attempt) const = 0;
};

using MakeComponent = std::unique_ptr<Component> (*)(Settings&);

/// Has `name` stand for a component in chains. `verify` tries it with each of `samples`, which are
/// settings such as `radix=2,streaming=no`. All the texts must be literals.
void register_component(std::string_view name, MakeComponent make,
                        std::vector<std::string_view> samples);

/// `const ComponentRegistration<Fca> registration{"fca"};` for a class made from its Settings.
template <class Kind>
struct ComponentRegistration {
  explicit ComponentRegistration(std::string_view name,
                                 std::vector<std::string_view> samples = {}) {
    register_component(
        name,
        [](Settings& settings) -> std::unique_ptr<Component> {
          return std::make_unique<Kind>(settings);
        },
        std::move(samples));
  }
};

/// A registered component, or else the algorithms of that name. Throws InputError.
std::unique_ptr<Component> make_component(std::string_view name, Settings& settings);

/// The names of the registered components, sorted.
std::vector<std::string_view> component_names();
std::span<const std::string_view> sample_settings_of(std::string_view name);

}  // namespace collsim
