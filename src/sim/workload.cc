#include "sim/workload.h"

#include <fmt/core.h>

#include <utility>

namespace heddle::sim {

void resize_cluster(std::vector<Machine>& machines, std::int64_t count) {
  const std::vector<Machine> before = std::exchange(machines, {});
  for (std::int64_t number = 0, last = -1; number < count; ++number) {
    const std::int64_t model = number * std::ssize(before) / count;
    machines.push_back(before[model]);
    if (std::exchange(last, model) == model) {
      machines.back().host += fmt::format("-{}", number);
    }
  }
}

}  // namespace heddle::sim
