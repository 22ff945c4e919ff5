#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/result.h"
#include "config/site.h"
#include "sim/workload.h"

// The JSON of Hadoop's Scheduler Load Simulator: one object after another, each a job or a rack.
namespace heddle::sim {

inline constexpr std::size_t kMaxWorkloadBytes = std::size_t{2} << 30;

// The sizes of what a file does not size.
struct UsualSizes {
  Resources node;
  Resources master;
  Resources container;
};

// From the folder's sls-runner.xml.
Result<UsualSizes> read_usual_sizes(const config::Site& site, const ResourceTypes& types);

// An error names the file, and the line on which the object begins.
Result<Workload> read_workload(const std::vector<std::filesystem::path>& files,
                               const ResourceTypes& types, const UsualSizes& usual);

// Each object on a line of its own.
std::string to_sls(const Job& job, const ResourceTypes& types);
std::string to_sls(const std::vector<Machine>& machines,
                   const std::map<std::string, bool>& is_exclusive, const ResourceTypes& types);

}  // namespace heddle::sim
