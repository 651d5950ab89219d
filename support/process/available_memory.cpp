#include "collsim/support/process/available_memory.hpp"

#include <algorithm>
#include <fstream>

#include <sys/resource.h>
#include <unistd.h>

namespace collsim {

Bytes memory_per_job(int jobs) {
  Count shared = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (Count limit = 0; std::ifstream{"/sys/fs/cgroup/memory.max"} >> limit) {
    shared = std::min(shared, limit);
  }
  auto own = static_cast<rlim_t>(shared / jobs);
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) own = std::min(own, limit.rlim_cur);
  }
  return Bytes{static_cast<Count>(own / 2)};
}

}  // namespace collsim
