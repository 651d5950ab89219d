#pragma once

// The one header that an algorithm needs.

#include <functional>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "collsim/core/comm.hpp"
#include "collsim/core/declaration.hpp"
#include "collsim/core/virtual_topology.hpp"

namespace collsim {

struct Selection;

class Inner;

/// An algorithm's body, with its type erased. It may hold state, such as a parsed schedule.
class AlgorithmFunction {
 public:
  /// One object serves all ranks and threads, and lasts as long as the process.
  using Callable = std::function<Task(const Comm&, const Invocation&, const ParameterValues&)>;

  /// From `Task algorithm(Comm, Allreduce, parameters...)`, or with another struct of
  /// arguments.hpp. One that serves several kinds of collective takes the whole `Invocation`.
  template <class Call, class... Parameters>
  explicit AlgorithmFunction(Task (*function)(Comm, Call, Parameters...))
      : AlgorithmFunction{reinterpret_cast<ErasedFunction>(function),
                          &invoke<Call, Parameters...>,
                          {get_parameter_kind<Parameters>()...}} {
    static_assert(sizeof...(Parameters) <= std::tuple_size_v<ParameterValues>,
                  "an algorithm takes at most four parameters");
  }
  /// `callable` gets the values of whichever parameters are declared.
  explicit AlgorithmFunction(Callable callable);

  Task operator()(const Comm& comm, const Invocation& call, const ParameterValues& values) const {
    return callable_(comm, call, values);
  }
  /// The kind that each argument's type stands for. Nothing if it was made from a Callable.
  const std::optional<std::vector<Parameter::Kind>>& get_argument_kinds() const {
    return argument_kinds_;
  }

 private:
  using ErasedFunction = void (*)();
  using Invoker = Task (*)(ErasedFunction, const Comm&, const Invocation&, const ParameterValues&);

  AlgorithmFunction(ErasedFunction function, Invoker invoker,
                    std::initializer_list<Parameter::Kind> argument_kinds);

  template <class Argument>
  static constexpr Parameter::Kind get_parameter_kind() {
    static_assert(!std::is_reference_v<Argument>, "pass a coroutine's parameters by value");
    if (std::is_same_v<Argument, Bytes>) return Parameter::Kind::size;
    return std::is_same_v<Argument, Inner> ? Parameter::Kind::algorithm : Parameter::Kind::number;
  }

  template <class Call>
  static Call unwrap(const Invocation& call) {
    if constexpr (std::is_same_v<Call, Invocation>) {
      return call;
    } else {
      if (!std::holds_alternative<Call>(call.arguments)) throw_wrong_arguments(call.collective);
      return *std::get_if<Call>(&call.arguments);
    }
  }

  template <class Call, class... Parameters>
  static Task invoke(ErasedFunction erased, const Comm& comm, const Invocation& call,
                     const ParameterValues& values) {
    const auto function = reinterpret_cast<Task (*)(Comm, Call, Parameters...)>(erased);
    return [&]<std::size_t... index>(std::index_sequence<index...>) {
      return function(comm, unwrap<Call>(call),
                      static_cast<Parameters>(std::get<index>(values))...);
    }(std::index_sequence_for<Parameters...>{});
  }

  [[noreturn]] static void throw_wrong_arguments(Collective collective);

  Callable callable_;
  std::optional<std::vector<Parameter::Kind>> argument_kinds_;
};

/// Define one beside an algorithm, and it is listed, verified, simulated and documented:
///
///     const Registration registration{
///         ring, {.name = "ring", .serves = {{Collective::allgather}}}};
class Registration {
 public:
  template <class Function>
  Registration(Function* function, const Declaration& declaration) {
    add(AlgorithmFunction{function}, declaration);
  }
  /// For an algorithm that is made at run time. The declaration's texts must outlive the process's
  /// use of the registry.
  Registration(const AlgorithmFunction& body, const Declaration& declaration) {
    add(body, declaration);
  }

 private:
  static void add(const AlgorithmFunction& body, const Declaration& declaration);
};

/// Makes a nested call, which is served as the program's own calls on `comm` would be.
Task dispatch(const Comm& comm, Collective collective, const Arguments& arguments);

/// The value of a `Parameter::inner`: a nested call whose algorithm the user may name.
class Inner {
 public:
  explicit Inner(Count handle) : handle_{handle} {}

  /// Runs the algorithm that was named, or else dispatches the call.
  Task operator()(const Comm& comm, Collective collective, const Arguments& arguments) const;
  /// Null unless an algorithm other than `auto` was named.
  const Selection* get_selection() const;

 private:
  Count handle_;
};

}  // namespace collsim
