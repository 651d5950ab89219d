#include <deque>
#include <limits>

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include "collsim/core/registry/plugin_error.hpp"
#include "collsim/importers/c/c_algorithm.hpp"
#include "collsim/importers/plugin_name.hpp"

namespace collsim::importers {
namespace {

struct DeclaredParameter {
  std::string_view collective;
  std::string_view algorithm;
  Parameter parameter;
  ParameterBinding binding;
};

/// What the constructors of the plug-in that is being loaded have declared.
struct PendingDeclarations {
  std::vector<CAlgorithm> algorithms;
  std::vector<DeclaredParameter> parameters;
};

PendingDeclarations& get_pending_declarations() {
  static PendingDeclarations declarations;
  return declarations;
}

PluginImage find_plugin_image(Address base) {
  PluginImage image{{base, 0}, {}};
  const auto read_segments = [](dl_phdr_info* object, std::size_t /*size*/, void* result) {
    auto& [mapped, writable] = *static_cast<PluginImage*>(result);
    if (static_cast<Address>(object->dlpi_addr) != mapped.begin) return 0;
    Address writable_begin = 0;
    for (const auto& segment : std::span{object->dlpi_phdr, object->dlpi_phnum}) {
      const ByteRange range{mapped.begin + static_cast<Address>(segment.p_vaddr),
                            static_cast<Count>(segment.p_memsz)};
      if (segment.p_type == PT_GNU_RELRO)
        writable_begin = std::max(writable_begin, range.get_end());
      if (segment.p_type != PT_LOAD) continue;
      mapped.length = std::max(mapped.length, range.get_end() - mapped.begin);
      if ((segment.p_flags & PF_W) != 0) writable_begin = std::max(writable_begin, range.begin);
    }
    writable = {writable_begin, std::max<Count>(mapped.get_end() - writable_begin, 0)};
    return 1;
  };
  dl_iterate_phdr(read_segments, &image);
  return image;
}

/// Whether every rank knows the count. In other v-forms `Facts::count` is 0.
bool has_common_count(const Facts& facts) {
  return facts.collective != Collective::barrier &&
         (!has_counts(facts.collective) || facts.collective == Collective::allgatherv ||
          facts.collective == Collective::reduce_scatter);
}

std::vector<Precondition> list_preconditions(const CAlgorithm& algorithm) {
  std::vector<Precondition> needs;
  const auto add_if_flagged = [&](std::uint64_t flag, const Precondition& precondition) {
    if (algorithm.has_flag(flag)) needs.push_back(precondition);
  };
  add_if_flagged(COLLSIM_COMMUTATIVE_OP, commutative_op);
  add_if_flagged(COLLSIM_POWER_OF_TWO_RANKS, power_of_two_ranks);
  add_if_flagged(COLLSIM_EVEN_RANKS, even_ranks);
  add_if_flagged(COLLSIM_ROOT_ZERO, {"root 0", [](const Facts& facts) { return facts.root == 0; }});
  add_if_flagged(COLLSIM_COUNT_AT_LEAST_RANKS,
                 {"a count of at least the number of ranks", [](const Facts& facts) {
                    return !has_common_count(facts) || facts.count >= facts.ranks;
                  }});
  add_if_flagged(COLLSIM_COUNT_MULTIPLE_OF_RANKS,
                 {"a count that is a multiple of the number of ranks",
                  [](const Facts& facts) { return facts.count % facts.ranks == 0; }});
  add_if_flagged(COLLSIM_BUFFERS_BELOW_2_GIB,
                 {"buffers below 2 GiB", [](const Facts& facts) {
                    const Count block_count = has_one_vector(facts.collective) ? 1 : facts.ranks;
                    return facts.size.value <= std::numeric_limits<int>::max() / block_count;
                  }});

  const auto add_if_bounded = [&](std::uint64_t unit, fmt::format_string<const Count&> description,
                                  bool (*holds)(const Facts&, Count)) {
    if (const Count bound = algorithm.get_bound(unit); bound > 0) {
      needs.push_back({keep_text(fmt::format(description, bound)), nullptr, holds, bound});
    }
  };
  add_if_bounded(COLLSIM_MIN_RANKS(1), "at least {} ranks",
                 [](const Facts& facts, Count bound) { return facts.ranks >= bound; });
  add_if_bounded(COLLSIM_MAX_RANKS(1), "at most {} ranks",
                 [](const Facts& facts, Count bound) { return facts.ranks <= bound; });
  add_if_bounded(COLLSIM_MIN_COUNT(1), "a count of at least {}",
                 [](const Facts& facts, Count bound) {
                   return !has_common_count(facts) || facts.count >= bound;
                 });
  if (!algorithm.has_flag(COLLSIM_LARGE_COUNTS) && algorithm.collective != Collective::barrier) {
    needs.push_back({"a count that fits in an int", [](const Facts& facts) {
                       return facts.count <= std::numeric_limits<int>::max();
                     }});
  }
  return needs;
}

/// Adds the MPI collectives that the plug-in defines, unless it has registered them itself.
void declare_mpi_functions(const Dl_info& plugin, std::vector<CAlgorithm>& algorithms) {
  void* const library = dlopen(plugin.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  const std::string name = make_algorithm_name(plugin.dli_fname, true);
  const auto declare_if_defined = [&](Collective collective, const char* symbol) {
    void* const address = dlsym(library, symbol);
    Dl_info definition;
    if (dladdr(address, &definition) == 0 || definition.dli_fbase != plugin.dli_fbase) return;
    auto* const function = reinterpret_cast<collsim_function*>(address);
    if (std::ranges::contains(algorithms, function, &CAlgorithm::function)) return;
    algorithms.push_back({.name = name, .collective = collective, .function = function});
  };
#define COLLSIM_FIND(collective, function) \
  declare_if_defined(Collective::collective, "collsim_MPI_" #function);
  COLLSIM_MPI_COLLECTIVES(COLLSIM_FIND)
#undef COLLSIM_FIND
}

void register_algorithm(CAlgorithm declared, std::vector<DeclaredParameter>& parameters) {
  static auto& registered_algorithms = *new std::deque<CAlgorithm>;
  CAlgorithm& algorithm = registered_algorithms.emplace_back(std::move(declared));
  Declaration declaration{.name = algorithm.name,
                          .serves = {{algorithm.collective}},
                          .summary = algorithm.summary,
                          .needs = list_preconditions(algorithm),
                          .same_bits = algorithm.has_flag(COLLSIM_SAME_BITS)};
  std::erase_if(parameters, [&](const DeclaredParameter& bound) {
    if (bound.collective != name_of(algorithm.collective) || bound.algorithm != algorithm.name) {
      return false;
    }
    declaration.parameters.push_back(bound.parameter);
    algorithm.bindings.push_back(bound.binding);
    return true;
  });
  const Registration registration{AlgorithmFunction{std::bind_front(run_c_algorithm, &algorithm)},
                                  declaration};
}

}  // namespace
}  // namespace collsim::importers

using collsim::importers::get_pending_declarations;

void collsim_declare_algorithm(const char* collective, const char* name, collsim_adapter* adapter,
                               collsim_function* function, unsigned long long flags) {
  get_pending_declarations().algorithms.push_back(
      {.name = name,
       .collective = collsim::parse_collective(collective),
       .adapter = adapter,
       .function = function,
       .flags = flags});
}

void collsim_declare_parameter(const char* collective, const char* algorithm, const char* name,
                               void* variable, size_t variable_size, int is_size,
                               long long default_value, long long minimum, long long maximum) {
  using Kind = collsim::Parameter::Kind;
  get_pending_declarations().parameters.push_back(
      {collective,
       algorithm,
       {name, is_size != 0 ? Kind::size : Kind::number, default_value, minimum, maximum},
       {variable, std::min(variable_size, sizeof(collsim::Count))}});
}

void collsim_register_plugin(const void* address) {
  using namespace collsim::importers;
  auto [algorithms, parameters] = std::exchange(get_pending_declarations(), {});
  Dl_info plugin{};
  dladdr(address, &plugin);
  declare_mpi_functions(plugin, algorithms);
  if (algorithms.empty()) {
    collsim::report_plugin_error(
        "defines no MPI collective, such as MPI_Allreduce, and has no COLLSIM_REGISTER");
  }
  for (CAlgorithm& algorithm : algorithms) {
    algorithm.image = find_plugin_image(from_pointer(plugin.dli_fbase));
    algorithm.summary = "C code on MPI calls";
    register_algorithm(std::move(algorithm), parameters);
  }
  for (const DeclaredParameter& unbound : parameters) {
    collsim::report_plugin_error(
        fmt::format("the parameter \"{}\" is for the {} algorithm \"{}\", which is not registered",
                    unbound.parameter.name, unbound.collective, unbound.algorithm));
  }
}
