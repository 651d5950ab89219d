// Rules for NCCL's example tuner plug-in.

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "collsim/libraries/nccl/library.hpp"
#include "collsim/reports/escape.hpp"
#include "collsim/support/error.hpp"
#include "collsim/tuning/target.hpp"

namespace collsim::tuning {
namespace {

class NcclTuner final : public Target {
 public:
  std::string_view obstacle(Collective collective) const override {
    return get_tuner_name(collective).empty() ? "NCCL is tuned for bcast, reduce, allreduce, "
                                                "allgather and reduce_scatter_block only"
                                              : "";
  }

  std::span<const Algorithm* const> get_algorithms(Collective collective) const override {
    return get_algorithms_with_gpu_kernels(collective, CommunicatorKind::intra);
  }

  std::vector<Selection> offers(const Algorithm& algorithm, const Point& point) const override {
    if (!point.platform.gpu)
      throw InputError{R"(--format nccl needs a platform with the key "gpu", such as "dgx_h100")"};
    const auto job = libraries::nccl::make_job(point.spec, point.platform);
    const auto choice = libraries::nccl::find_choice(algorithm.name);
    if (!job || !choice ||
        !std::ranges::contains(libraries::nccl::list_choices(*job, point.spec), *choice)) {
      return {};
    }
    shapes_[{job->collective, job->rank_count, algorithm.name, point.size}] = {
        job->node_count, libraries::nccl::count_channels(*job, *choice)};
    return {libraries::nccl::make_selection(*job, *choice)};
  }

  std::optional<Selection> default_at(const Point& point) const override {
    return libraries::LibraryChoice{&libraries::nccl::library}.select(point.spec, point.mode,
                                                                      point.platform);
  }

  std::string file(std::span<const Rules> rules) const override {
    std::string text = "# collective,min_bytes,max_bytes,algorithm,protocol,channels,nodes,ranks\n";
    for (const auto& [collective, brackets] : rules) {
      for (const Bracket& bracket : brackets) {
        for (const Band& band : bracket.bands) text += format_rule(collective, bracket.from, band);
      }
    }
    return text;
  }

  std::string usage(const std::string& path) const override {
    return fmt::format(
        "NCCL_TUNER_PLUGIN=libnccl-tuner-example.so NCCL_TUNER_CONFIG_FILE={} mpirun",
        reports::shell_quote(path));
  }

 private:
  struct JobShape {
    int node_count;
    int channel_count;
  };

  static std::string_view get_tuner_name(Collective collective) {
    using enum Collective;
    if (collective == bcast) return "broadcast";
    if (collective == reduce_scatter_block) return "reducescatter";
    if (collective == reduce || collective == allreduce || collective == allgather)
      return name_of(collective);
    return "";
  }

  /// A rule names one rank count, and the channels of the largest size that was timed for it.
  std::string format_rule(Collective collective, int rank_count, const Band& band) const {
    const std::string_view name = band.selection.algorithm->name;
    const auto choice = libraries::nccl::find_choice(name).value();
    const JobShape shape =
        std::prev(shapes_.lower_bound({collective, rank_count, name, band.until}))->second;
    const Count block_count = has_one_vector(collective) ? 1 : rank_count;
    return fmt::format("{},{},{},{},{},{},{},{}\n", get_tuner_name(collective),
                       band.from.value * block_count, band.until.value * block_count - 1,
                       libraries::nccl::pattern_names.at(std::to_underlying(choice.pattern)),
                       libraries::nccl::protocol_names.at(std::to_underlying(choice.protocol)),
                       shape.channel_count, shape.node_count, rank_count);
  }

  /// What a rule must state and a Band lacks, for each call that was offered.
  mutable std::map<std::tuple<Collective, int, std::string_view, Bytes>, JobShape> shapes_;
};

}  // namespace

std::unique_ptr<Target> make_nccl_target() { return std::make_unique<NcclTuner>(); }

}  // namespace collsim::tuning
