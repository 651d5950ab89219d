#include "collsim/mpi/job/job.hpp"

#include <fmt/core.h>

#include "collsim/results/json_forms.hpp"
#include "collsim/support/error.hpp"

namespace collsim {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimeSpread, repeats, minimum, maximum, mean, deviation)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Decline, component, reason, nested_in)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DispatchResult, served_by, declined, how, error)

namespace platform {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HostCosts, send_overhead, receive_overhead, eager_limit,
                                   reduce_rate, copy_rate, header)
}

namespace verify {
inline void to_json(nlohmann::json& out, const Case& test) { out = to_string(test); }
inline void from_json(const nlohmann::json& in, Case& test) {
  test = parse_case(in.get<std::string>());
}
}  // namespace verify

namespace mpi {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JobHeader, plugins, preload)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunRequest, test, is_checked, is_timed, arrivals, costs,
                                   inner_costs, limits_memory, has_switch_ranks,
                                   outlasts_wrong_result, renews_communicator)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurement, median, spread)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Record, verdict, reason, failure, time, messages,
                                   dispatch_result, library)

namespace {

template <class Value>
Value parse(std::string_view line) {
  try {
    return nlohmann::json::parse(line).get<Value>();
  } catch (const nlohmann::json::exception& error) {
    throw InputError{
        fmt::format("collsim and its runner use different job formats; build them together ({})",
                    error.what())};
  }
}

}  // namespace

std::string to_line(const RunRequest& order) { return json_line(order); }
std::string to_line(const Record& record) { return json_line(record); }
std::string to_line(const JobHeader& header) { return json_line(header); }
JobHeader parse_job_header(std::string_view line) { return parse<JobHeader>(line); }
RunRequest parse_order(std::string_view line) { return parse<RunRequest>(line); }
Record parse_record(std::string_view line) { return parse<Record>(line); }

}  // namespace mpi
}  // namespace collsim
