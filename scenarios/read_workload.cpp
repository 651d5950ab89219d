#include "collsim/scenarios/read_workload.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "collsim/scenarios/read_host_speed.hpp"
#include "collsim/scenarios/read_point.hpp"
#include "collsim/scenarios/workload_keys.hpp"
#include "collsim/scenarios/workload_point.hpp"

namespace collsim::scenarios {
namespace {

using workloads::JobDescription;
using workloads::TraceFormat;
using workloads::TraceSource;
using workloads::Transformer;

/// Up to this many ranks, all collectives of a transformer are simulated by default.
constexpr int max_exact_transformer_ranks = 16;
constexpr int max_model_dimension = 1 << 20;
constexpr double max_compute_factor = 1e6;

std::optional<double> read_positive(const Section& section, std::string_view key, double maximum) {
  const auto value = section.one(key);
  if (!value) return std::nullopt;
  const double number = value->fraction();
  const bool is_in_range = number >= 1e-6 && number <= maximum;
  if (!is_in_range) value->fail(fmt::format("must be from 0.000001 to {:g}", maximum));
  return number;
}

std::optional<double> read_flop_rate(const Section& section) {
  constexpr double max_rate = 1e9;
  const auto giga = read_positive(section, "gigaflops", max_rate);
  const auto tera = read_positive(section, "teraflops", max_rate);
  if (giga && tera) section.fail("gigaflops", R"(give "gigaflops" or "teraflops", not both)");
  if (giga) return *giga * 1e9;
  return tera.transform([](double rate) { return rate * 1e12; });
}

/// Without the key, they are in `PREFIX.json` if that exists.
workloads::ProcessGroups read_process_groups(const Section& section, const std::string& prefix,
                                             Files& files) {
  auto groups = section.one("groups");
  if (groups && groups->is_text()) {
    groups = groups->blame([&] { return Value{files.document(groups->path())}; });
  } else if (std::error_code error; !groups && std::filesystem::exists(prefix + ".json", error)) {
    groups = Value{files.document(prefix + ".json")};
    // It may be any other file, such as this scenario.
    if (!groups->is_object() || groups->member_count() == 0 || !groups->member(0).second.is_list())
      return {};
  }
  workloads::ProcessGroups members_by_name;
  for (std::size_t index = 0; groups && index < groups->member_count(); ++index) {
    const auto [name, members] = groups->member(index);
    if (is_remark(name)) continue;
    std::vector<Rank>& ranks = members_by_name[name];
    for (std::size_t member = 0; member < members.length(); ++member)
      ranks.push_back(members[member].integer());
  }
  return members_by_name;
}

JobDescription read_trace(const Section& section, Files& files) {
  section.object().at("format", "\"collsim\"");
  section.object().at("path", "\"trace\"");
  const auto format = section.one("format");
  const auto path = section.one("path");
  if (!format || !path) section.fail("", "a trace needs a format and a path in every entry");
  TraceSource trace{
      .format = static_cast<TraceFormat>(format->choice("format", workloads::trace_format_names)),
      .path = path->path(),
      .flops_per_second = read_flop_rate(section)};
  if (trace.format == TraceFormat::chakra) {
    trace.groups = read_process_groups(section, trace.path, files);
    if (const auto rate = section.one("memory_bandwidth")) trace.memory_bandwidth = rate->rate();
  }
  const int rank_count = path->blame([&] {
    for (const std::string& file : list_trace_files(trace)) files.add_unread(file);
    return count_trace_ranks(trace);
  });
  return {std::move(trace), rank_count};
}

JobDescription read_transformer(const Section& section) {
  Transformer model;
  for (const auto& [key, target] : {std::pair{"layers", &model.layers},
                                    {"hidden", &model.hidden},
                                    {"sequence", &model.sequence},
                                    {"global_batch", &model.global_batch}}) {
    section.object().at(key, "64");
    read_bounded(section, key, *target, 1, max_model_dimension);
  }
  model.feed_forward = 4 * model.hidden;
  for (const auto& [key, target] : {std::pair{"feed_forward", &model.feed_forward},
                                    {"micro_batch", &model.micro_batch},
                                    {"tensor_parallel", &model.tensor_parallel},
                                    {"pipeline_parallel", &model.pipeline_parallel},
                                    {"data_parallel", &model.data_parallel},
                                    {"expert_parallel", &model.expert_parallel}}) {
    read_bounded(section, key, *target, 1, max_model_dimension);
  }
  model.experts = model.expert_parallel;
  read_bounded(section, "experts", model.experts, 1, max_model_dimension);
  read_bounded(section, "experts_per_token", model.experts_per_token, 1, model.experts);
  section.read("fully_sharded", model.is_fully_sharded);
  section.read("overlap_gradients", model.overlaps_gradients);
  section.read("recompute", model.recomputes_activations);
  model.efficiency = read_positive(section, "efficiency", 1).value_or(model.efficiency);
  model.peak_flops_per_second = read_flop_rate(section).value_or(0);
  if (const auto memory = section.number("memory", NumberKind::size))
    model.device_memory = Bytes{*memory};
  const double rank_count =
      1.0 * model.tensor_parallel * model.pipeline_parallel * model.data_parallel;
  if (rank_count > max_ranks)
    section.fail("", fmt::format("the split exceeds the limit of {} ranks", max_ranks));
  return {model, static_cast<int>(rank_count)};
}

/// Of keys that exclude each other, the one that the last patch sets. Empty if there is none.
std::string_view choose_key(const Value& object,
                            std::initializer_list<std::string_view> alternatives) {
  std::string_view chosen;
  for (const std::string_view key : alternatives) {
    if (!object.find(key) || (!chosen.empty() && object.is_set_later(chosen, key))) continue;
    if (!chosen.empty() && !object.is_set_later(key, chosen)) {
      object.find(key)->fail(fmt::format(R"(give "{}" or "{}", not both)", chosen, key));
    }
    chosen = key;
  }
  return chosen;
}

JobDescription read_job(const Section& section, Files& files) {
  const std::string_view source = choose_key(section.object(), {"path", "steps", "transformer"});
  JobDescription job;
  if (source == "steps") {
    job.source = read_steps(section);
  } else if (source == "transformer") {
    const auto model = section.section("transformer", keys::transformer);
    if (!model) section.fail("transformer", "give an object in every entry");
    job = read_transformer(*model);
  } else if (source == "path" || section.object().find("format")) {
    job = read_trace(section, files);
  } else {
    section.fail("",
                 R"(a workload has "steps", "transformer", or the "format" and "path" of a trace)");
  }
  if (source != "steps" && section.object().find("repeat") && !section.object().find("steps")) {
    section.fail("repeat", R"(only "steps" can be repeated)");
  }
  int rank_count = job.rank_count;
  read_bounded(section, "ranks", rank_count, 1, max_ranks);
  if (source == "path" && rank_count != job.rank_count) {
    section.fail("ranks", fmt::format("the trace has {} ranks", job.rank_count));
  }
  job.rank_count = rank_count;
  return job;
}

std::vector<JobDescription> read_jobs(const Section& workload, Files& files) {
  if (choose_key(workload.object(), {"jobs", "path", "steps", "transformer"}) != "jobs") {
    return {read_job(workload, files)};
  }
  const auto list = workload.list("jobs");
  if (!list || list->length() == 0) workload.fail("jobs", "give at least one job");
  std::vector<JobDescription> jobs;
  for (std::size_t index = 0; index < list->length(); ++index) {
    const Value entry = (*list)[index];
    entry.allow_keys(keys::job);
    jobs.push_back(read_job(workload.inner(fmt::format("jobs.{}", index), entry), files));
    if (jobs.back().rank_count == 0) entry.fail_for_lack_of("ranks", "64");
  }
  return jobs;
}

/// The keys that describe one call. A variant that brings a workload replaces them.
void refuse_call_keys(const Value& scenario) {
  for (const std::string_view key : {"size", "counts", "datatype", "op", "root", "in_place", "mode",
                                     "calls", "groups", "active_set", "neighbors"}) {
    const auto value = scenario.find(key);
    if (!value || scenario.is_set_later("workload", key)) continue;
    value->fail("this key describes a single call, and the scenario has a workload; remove it");
  }
}

void apply_trace_defaults(const platform::Description& platform, Files& files, TraceSource& trace) {
  if (trace.flops_per_second) return;
  const auto* xml = std::get_if<platform::XmlFile>(&platform.topology);
  if (trace.format == TraceFormat::simgrid && xml != nullptr) {
    trace.flops_per_second = read_host_speed(files.text(xml->path));
  } else if (trace.format == TraceFormat::chakra && platform.gpu && platform.gpu->teraflops > 0) {
    trace.flops_per_second = platform.gpu->teraflops * 1e12;
  }
}

void apply_model_defaults(const Section& scenario, const platform::Description& platform,
                          Transformer& model) {
  if (const auto& gpu = platform.gpu) {
    if (model.peak_flops_per_second == 0) model.peak_flops_per_second = gpu->teraflops * 1e12;
    if (!model.device_memory && gpu->memory > Bytes{}) model.device_memory = gpu->memory;
  }
  if (model.peak_flops_per_second == 0) {
    scenario.fail("/workload/transformer",
                  R"(the platform has no GPU; use a preset such as dgx_h100, or add "teraflops")");
  }
}

}  // namespace

void read_bounded(const Section& section, std::string_view key, int& target, int minimum,
                  int maximum) {
  const auto value = section.number(key, NumberKind::count);
  if (!value) return;
  if (*value < minimum || *value > maximum)
    section.fail(key, fmt::format("must be from {} to {}", minimum, maximum));
  target = static_cast<int>(*value);
}

void read_workload(const Section& scenario, Files& files, Point& point) {
  if (choose_key(scenario.object(), {"collective", "workload"}) != "workload") return;
  const auto workload = scenario.section("workload", keys::workload);
  if (!workload) scenario.fail("/workload", "give an object in every entry");
  refuse_call_keys(scenario.object());
  point.workload = std::make_shared<WorkloadPoint>();
  workloads::Description& description = point.workload->description;
  description.jobs = read_jobs(*workload, files);
  workload->read("compute_scale", description.compute_scale);
  const bool is_scale_in_range =
      description.compute_scale >= 0 && description.compute_scale <= max_compute_factor;
  if (!is_scale_in_range) {
    workload->fail("compute_scale", fmt::format("must be from 0 to {:g}", max_compute_factor));
  }
  if (const auto section = workload->section("straggler", keys::slow_rank)) {
    section->object().at("factor", "1.5");
    workloads::Straggler& straggler = description.straggler.emplace();
    read_bounded(*section, "rank", straggler.rank, 0, max_ranks - 1);
    straggler.factor = read_positive(*section, "factor", max_compute_factor).value_or(1);
  }
  if (const auto flag = workload->one("reuse_call_times"))
    point.workload->reuses_call_times = flag->flag();
  Count rank_count = 0;
  for (const JobDescription& job : description.jobs) rank_count += job.rank_count;
  if (rank_count > max_ranks)
    workload->fail("jobs", fmt::format("the jobs exceed the limit of {} ranks", max_ranks));
  point.spec.first_group = static_cast<int>(rank_count);
}

void complete_workload(const Section& scenario, Files& files, Point& point) {
  workloads::Description& description = point.workload->description;
  JobDescription& first_job = description.jobs.front();
  if (description.jobs.size() == 1 && !std::holds_alternative<TraceSource>(first_job.source)) {
    first_job.rank_count = point.spec.ranks();
  }
  int rank_count = 0;
  bool is_large_model = false;
  for (JobDescription& job : description.jobs) {
    if (auto* trace = std::get_if<TraceSource>(&job.source)) {
      apply_trace_defaults(point.platform, files, *trace);
    } else if (auto* model = std::get_if<Transformer>(&job.source)) {
      apply_model_defaults(scenario, point.platform, *model);
      is_large_model = is_large_model || job.rank_count > max_exact_transformer_ranks;
    }
    rank_count += job.rank_count;
  }
  if (rank_count != point.spec.ranks()) {
    scenario.fail("/ranks", fmt::format("the workload has {} ranks; remove this key", rank_count));
  }
  if (description.straggler && description.straggler->rank >= point.processes()) {
    scenario.fail("/workload/straggler/rank",
                  fmt::format("must be a rank from 0 to {}", point.processes() - 1));
  }
  // A stock model serves only one simulation in a process.
  description.reuses_call_times =
      point.workload->reuses_call_times.value_or(is_large_model && !sim::is_stock(point.model));
  if (description.reuses_call_times && sim::is_stock(point.model)) {
    scenario.fail("/workload/reuse_call_times",
                  "it needs one of the models flow, loggp and loggops");
  }
  point.spec.selection =
      Selection{find_algorithm(point.spec.collective, CommunicatorKind::intra, automatic_name)};
  if (!read_chain(scenario, point)) read_workload_algorithms(scenario, point);
}

}  // namespace collsim::scenarios
