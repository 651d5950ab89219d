#include "collsim/core/registry/registry.hpp"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <set>

#include <dlfcn.h>
#include <fmt/core.h>

#include "collsim/core/chain/component.hpp"
#include "collsim/core/registry/plugin_error.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/spelling.hpp"

namespace collsim {
namespace {

struct AlgorithmLists {
  std::vector<const Algorithm*> all;
  std::vector<const Algorithm*> without_gpu_kernels;
};

struct Registry {
  std::deque<Algorithm> algorithms;
  std::vector<std::array<AlgorithmLists, 2>> by_collective{all_collectives().size()};
  /// A static initialiser cannot throw, so what is wrong with a declaration waits here.
  std::string complaint;

  AlgorithmLists& get_lists(Collective collective, CommunicatorKind kind) {
    return by_collective[static_cast<std::size_t>(collective)][static_cast<std::size_t>(kind)];
  }
};

Registry& registry() {
  static Registry instance;
  return instance;
}

void report_complaint(std::string_view source) {
  if (registry().complaint.empty()) return;
  throw InputError{fmt::format("{}: {}", source, std::exchange(registry().complaint, {}))};
}

bool is_snake_case(std::string_view name) {
  return !name.empty() &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

std::string_view get_type_name(Parameter::Kind kind) {
  if (kind == Parameter::Kind::size) return "Bytes";
  return kind == Parameter::Kind::algorithm ? "Inner" : "int";
}

/// Empty if the declared parameters are valid, and match the function's arguments in order.
std::string find_parameter_error(const Declaration& declaration, const AlgorithmFunction& body) {
  const auto& kinds = body.get_argument_kinds();
  const std::vector<Parameter>& parameters = declaration.parameters;
  if (kinds && parameters.size() != kinds->size()) {
    return "must declare one parameter for each argument that follows the call";
  }
  if (parameters.size() > std::tuple_size_v<ParameterValues>) return "has more than 4 parameters";
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const Parameter& parameter = parameters[index];
    if (kinds && (*kinds)[index] != parameter.kind) {
      return fmt::format(
          "declares \"{}\" as parameter {}, which is passed as {}, but its function takes {} "
          "there; list .parameters in the order of the function's arguments",
          parameter.name, index + 1, get_type_name(parameter.kind), get_type_name((*kinds)[index]));
    }
    if (std::ranges::count(parameters, parameter.name, &Parameter::name) > 1) {
      return fmt::format("declares the parameter \"{}\" twice", parameter.name);
    }
    if (parameter.minimum > parameter.maximum) {
      return fmt::format("declares \"{}\" with minimum {} above maximum {}", parameter.name,
                         parameter.minimum, parameter.maximum);
    }
  }
  return {};
}

std::string find_declaration_error(const Declaration& declaration, const AlgorithmFunction& body) {
  if (!is_snake_case(declaration.name) || declaration.name == "all") {
    return "needs a name in snake_case, other than \"all\"";
  }
  if (declaration.serves.empty()) return "serves no collective; set .serves";
  if (std::string error = find_parameter_error(declaration, body); !error.empty()) return error;
  for (const PeerNames& peers : declaration.serves) {
    if (!is_defined_on(peers.collective, declaration.communicator)) {
      return fmt::format("serves {}, which MPI does not define on an inter-communicator",
                         name_of(peers.collective));
    }
    const auto& list = registry().get_lists(peers.collective, declaration.communicator).all;
    if (std::ranges::contains(list, declaration.name, &Algorithm::name)) {
      return "has the name of another algorithm; rename it";
    }
  }
  return {};
}

/// The importers' library is beside this one. Null if it cannot be loaded.
void* open_importers() {
  Dl_info core{};
  dladdr(reinterpret_cast<void*>(&open_importers), &core);
  const auto path =
      std::filesystem::path{core.dli_fname}.replace_filename("libcollsim_importers.so");
  return dlopen(path.c_str(), RTLD_NOW);
}

void import_schedule(const std::string& path) {
  void* const library = open_importers();
  void* const function = library != nullptr ? dlsym(library, "collsim_import_msccl") : nullptr;
  if (function == nullptr) {
    throw InputError{fmt::format("cannot load the importer for {}: {}", path, dlerror())};
  }
  reinterpret_cast<void (*)(const char*)>(function)(path.c_str());
}

}  // namespace

AlgorithmFunction::AlgorithmFunction(Callable callable) : callable_{std::move(callable)} {}

AlgorithmFunction::AlgorithmFunction(ErasedFunction function, Invoker invoker,
                                     std::initializer_list<Parameter::Kind> argument_kinds)
    : callable_{std::bind_front(invoker, function)}, argument_kinds_{argument_kinds} {}

void AlgorithmFunction::throw_wrong_arguments(Collective collective) {
  throw Fault{FaultKind::misuse, fmt::format("the call is a {}, but its struct of arguments, or "
                                             "the algorithm's, is for another collective",
                                             name_of(collective))};
}

void Registration::add(const AlgorithmFunction& body, const Declaration& declaration) {
  if (const std::string error = find_declaration_error(declaration, body); !error.empty()) {
    registry().complaint = fmt::format("the algorithm \"{}\" {}", declaration.name, error);
    return;
  }
  for (const PeerNames& peers : declaration.serves) {
    registry().algorithms.push_back({declaration, peers.collective, peers, body});
    if (!declaration.is_listed) continue;
    const auto insert_sorted = [&](std::vector<const Algorithm*>& list) {
      list.insert(std::ranges::lower_bound(list, declaration.name, {}, &Algorithm::name),
                  &registry().algorithms.back());
    };
    AlgorithmLists& lists = registry().get_lists(peers.collective, declaration.communicator);
    insert_sorted(lists.all);
    if (!declaration.is_gpu_kernel) insert_sorted(lists.without_gpu_kernels);
  }
}

const Precondition* Algorithm::unmet_precondition(const Facts& facts) const {
  const auto unmet =
      std::ranges::find_if(needs, [&](const Precondition& need) { return !need.is_met(facts); });
  return unmet == needs.end() ? nullptr : &*unmet;
}

std::span<const Algorithm* const> algorithms_for(Collective collective, CommunicatorKind kind) {
  report_complaint("built-in algorithms");
  return registry().get_lists(collective, kind).without_gpu_kernels;
}

std::span<const Algorithm* const> get_algorithms_with_gpu_kernels(Collective collective,
                                                                  CommunicatorKind kind) {
  report_complaint("built-in algorithms");
  return registry().get_lists(collective, kind).all;
}

std::vector<const Algorithm*> all_algorithms() {
  std::vector<const Algorithm*> all;
  for (const Collective collective : all_collectives()) {
    for (const auto kind : {CommunicatorKind::intra, CommunicatorKind::inter})
      all.append_range(get_algorithms_with_gpu_kernels(collective, kind));
  }
  return all;
}

const Algorithm& find_algorithm(Collective collective, CommunicatorKind kind,
                                std::string_view name) {
  const auto algorithms = get_algorithms_with_gpu_kernels(collective, kind);
  const auto exact = std::ranges::find(algorithms, name, &Algorithm::name);
  if (exact != algorithms.end()) return **exact;
  for (const Algorithm& unlisted : registry().algorithms) {
    if (!unlisted.is_listed && unlisted.collective == collective && unlisted.communicator == kind &&
        unlisted.name == name)
      return unlisted;
  }

  std::vector<std::string_view> names;
  for (const Algorithm* algorithm : algorithms) names.push_back(algorithm->name);
  const std::string what =
      fmt::format("{}{} algorithm", kind == CommunicatorKind::inter ? "inter-communicator " : "",
                  name_of(collective));
  return *algorithms[index_of_name(what, name, names)];
}

void report_plugin_error(std::string message) { registry().complaint = std::move(message); }

void load_plugin(const std::string& path) {
  // Without a slash, dlopen would search the system's directories instead of this one.
  const std::string file = std::filesystem::absolute(path);
  const bool is_schedule = path.ends_with(".xml") || path.ends_with(".XML");
  static std::set<std::filesystem::path> loaded_schedules;
  if (is_schedule ? loaded_schedules.contains(std::filesystem::weakly_canonical(file))
                  : dlopen(file.c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr) {
    return;
  }

  const std::size_t known = registry().algorithms.size();
  const std::size_t components = component_names().size();
  if (is_schedule) {
    import_schedule(path);
    loaded_schedules.insert(std::filesystem::weakly_canonical(file));
  } else if (dlopen(file.c_str(), RTLD_NOW) == nullptr) {
    // A plug-in of collsim-cc looks for its runtime where that was when the plug-in was built.
    open_importers();
    if (dlopen(file.c_str(), RTLD_NOW) == nullptr)
      throw InputError{fmt::format("cannot load the plug-in {}", dlerror())};
  }
  report_complaint(path);
  for (std::size_t i = known; i < registry().algorithms.size(); ++i) {
    registry().algorithms[i].is_plugged_in = true;
  }
  if (registry().algorithms.size() == known && component_names().size() == components) {
    throw InputError{
        fmt::format("{}: registers no algorithm; define a collsim::Registration", path)};
  }
}

}  // namespace collsim
