#include <fmt/core.h>

#include "collsim/scenarios/read_neighbors.hpp"
#include "collsim/scenarios/read_workload.hpp"
#include "collsim/scenarios/workload_keys.hpp"
#include "collsim/support/unit_text.hpp"
#include "collsim/verify/reference/user_ops.hpp"

namespace collsim::scenarios {
namespace {

constexpr int max_step_repeats = 1'000'000'000;
constexpr int max_halo_dimensions = 8;
constexpr Bytes max_step_size = gibibytes(1 << 20);

Bytes read_step_size(const Section& section, std::string_view key) {
  Bytes size;
  section.require(key, size, "\"64KiB\"");
  if (size > max_step_size) section.fail(key, "exceeds the limit of 1 PiB");
  return size;
}

workloads::HaloStep read_halo_step(const Section& section) {
  section.object().allow_keys(keys::halo_step);
  workloads::HaloStep step{.size = read_step_size(section, "halo")};
  read_bounded(section, "dimensions", step.dimension_count, 1, max_halo_dimensions);
  section.read("grid", step.grid);
  if (std::ssize(step.grid) > max_halo_dimensions ||
      std::ranges::any_of(step.grid, [](int extent) { return extent < 1; })) {
    section.fail("grid",
                 fmt::format("give up to {} extents, each at least 1", max_halo_dimensions));
  }
  section.read("overlap", step.is_overlapped);
  return step;
}

void read_step_data(const Section& section, workloads::CollectiveStep& step) {
  const bool reduces = is_reduction(step.collective);
  step.datatype = reduces ? "float64" : "byte";
  if (step.collective == Collective::barrier) return;
  section.read("datatype", step.datatype);
  if (reduces) section.read("op", step.op = "sum");
  const Bytes element = section.object().blame([&] {
    const Datatype type = parse_datatype(step.datatype);
    if (reduces) verify::check_op_fits(verify::parse_op(step.op), type);
    return type.size();
  });
  const Bytes size = read_step_size(section, "size");
  if (element == Bytes{} || size.value % element.value != 0) {
    section.fail(
        "size",
        fmt::format(
            R"({} is not a whole number of {} elements; use a multiple of {}, or another "datatype")",
            format_size(size), step.datatype, format_size(element)));
  }
  step.count = size.value / element.value;
}

workloads::CollectiveStep read_collective_step(const Section& section) {
  section.object().allow_keys(keys::collective_step);
  const auto name = section.one("collective");
  if (!name) section.fail("collective", "name a collective in every entry");
  workloads::CollectiveStep step{.collective = name->parse(parse_collective)};
  read_step_data(section, step);
  if (has_root(step.collective)) read_bounded(section, "root", step.root, 0, max_ranks - 1);
  if (is_neighborhood(step.collective)) {
    step.neighbors = read_neighbors(section);
  } else if (const auto neighbors = section.object().find("neighbors")) {
    neighbors->fail("only a collective such as neighbor_alltoall uses it");
  }
  if (const auto group = section.section("group", keys::step_group)) {
    read_bounded(*group, "size", step.group_size, 1, max_ranks);
    read_bounded(*group, "stride", step.group_stride, 1, max_ranks);
  }
  section.read("overlap", step.is_overlapped);
  return step;
}

workloads::Step read_step(const Section& section) {
  const Value& object = section.object();
  if (object.find("collective")) return read_collective_step(section);
  if (object.find("halo")) return read_halo_step(section);
  if (object.find("compute")) {
    object.allow_keys(keys::compute_step);
    workloads::ComputeStep step;
    section.read("compute", step.duration);
    return step;
  }
  object.allow_keys(keys::of("compute", "collective", "halo", "wait"));
  const auto wait = object.find("wait");
  if (!wait || !wait->flag())
    object.fail(R"(a step has "compute", "collective", "halo", or "wait": true)");
  return workloads::WaitStep{};
}

}  // namespace

workloads::StepList read_steps(const Section& workload) {
  workloads::StepList list;
  int repeat_count = 1;
  read_bounded(workload, "repeat", repeat_count, 1, max_step_repeats);
  list.repeat_count = repeat_count;
  const auto steps = workload.list("steps");
  if (!steps || steps->length() == 0)
    workload.fail("steps", R"(give at least one step, such as {"compute": "1ms"})");
  for (std::size_t index = 0; index < steps->length(); ++index) {
    list.steps.push_back(
        read_step(workload.inner(fmt::format("steps.{}", index), (*steps)[index])));
  }
  return list;
}

}  // namespace collsim::scenarios
