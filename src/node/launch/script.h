#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "config/environment.h"
#include "node/localization/resource.h"
#include "node/system/folder.h"

namespace heddle::node {

using config::Environment;

inline constexpr const char* kScriptName = "launch_container.sh";
inline constexpr const char* kScriptOutput = "prelaunch.out";
inline constexpr const char* kScriptErrors = "prelaunch.err";

// What the site adds to every container's environment.
struct SiteEnvironment {
  Environment daemon;                  // the node's own
  std::vector<std::string> whitelist;  // taken from `daemon`, unless the container sets them
  Environment admin;                   // forced in, after any value of the container's
  std::string forced_path;             // goes before PATH
  bool java_has_modules = true;        // decides what <ADD_OPENS> becomes
};

struct ScriptParts {
  // Shell text from the application, with YARN's markers still in it.
  const std::vector<std::string>& command;
  const Environment& environment;

  // Plain text from the node. These win over the application's.
  std::vector<std::pair<std::string, std::string>> node_variables;
  Path log_folder;
  const std::vector<Link>& links;
};

// The text of launch_container.sh.
std::string launch_script(const ScriptParts& parts, const SiteEnvironment& site);

// The names, each after those that its value refers to.
std::vector<std::string_view> dependency_order(const Environment& environment);

}  // namespace heddle::node
