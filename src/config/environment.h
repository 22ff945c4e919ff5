#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/problem.h"

namespace heddle::config {

using Environment = std::map<std::string, std::string, std::less<>>;

Environment process_environment();

// The environment that bin/yarn would hand a daemon: `inherited`, changed by the folder's
// hadoop-env.sh and yarn-env.sh, with JAVA_HOME and the HADOOP_* folders derived where they are
// unset and can be found.
Environment site_environment(const std::optional<std::filesystem::path>& folder,
                             Environment inherited, std::vector<Problem>& problems);

}  // namespace heddle::config
