#include "node/launch/script.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <iterator>
#include <set>

namespace heddle::node {
namespace {

constexpr const char* kModuleFlags =
    "--add-opens=java.base/java.lang=ALL-UNNAMED --add-exports=java.base/sun.net.dns=ALL-UNNAMED "
    "--add-exports=java.base/sun.net.util=ALL-UNNAMED";

// Plain text, made safe between double quotes.
std::string escaped(const std::string& text) {
  return absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}, {"$", "\\$"}, {"`", "\\`"}});
}

std::string expand_markers(const std::string& text, const Path& log_folder,
                           const SiteEnvironment& site) {
  return absl::StrReplaceAll(text, {{"<LOG_DIR>", log_folder.native()},
                                    {"<CPS>", ":"},
                                    {"<ADD_OPENS>", site.java_has_modules ? kModuleFlags : ""},
                                    {"{{", "$"},
                                    {"}}", ""}});
}

// The name of a variable with which the text starts, if any.
std::string_view leading_name(std::string_view text) {
  const auto* const end = std::ranges::find_if(
      text, [](char letter) { return !absl::ascii_isalnum(letter) && letter != '_'; });
  return text.empty() || absl::ascii_isdigit(text[0]) ? "" : std::string_view(text.begin(), end);
}

// Those after $, ${ and ${#.
std::vector<std::string_view> names_used(std::string_view value) {
  std::vector<std::string_view> names;
  for (std::size_t at = 0; at < value.size(); ++at) {
    if (value[at] == '\\') {
      ++at;
    } else if (value[at] == '$') {
      const std::string_view rest = value.substr(at + 1);
      const std::size_t opening = rest.starts_with("{#") ? 2 : rest.starts_with('{') ? 1 : 0;
      names.push_back(leading_name(rest.substr(opening)));
    }
  }
  return names;
}

// Replaces each $NAME with the container's value, or else the daemon's.
std::string fill_in(std::string_view text, const Environment& container,
                    const Environment& daemon) {
  std::string filled;
  while (!text.empty()) {
    const std::string_view name = text[0] == '$' ? leading_name(text.substr(1)) : "";
    if (name.empty()) {
      filled += text[0];
    } else if (const auto own = container.find(name); own != container.end()) {
      filled += own->second;
    } else if (const auto inherited = daemon.find(name); inherited != daemon.end()) {
      filled += escaped(inherited->second);
    }
    text.remove_prefix(1 + name.size());
  }
  return filled;
}

Environment application_variables(const ScriptParts& parts, const SiteEnvironment& site) {
  Environment variables = parts.environment;
  for (const auto& [name, text] : site.admin) {
    const std::string value = fill_in(text, variables, site.daemon);
    if (const auto [known, is_new] = variables.try_emplace(name, value); !is_new) {
      known->second += ':' + value;
    }
  }
  if (!site.forced_path.empty()) {
    const std::string rest = fill_in("$PATH", variables, site.daemon);
    variables["PATH"] = site.forced_path + (rest.empty() ? "" : ':' + rest);
  }
  for (auto& [name, value] : variables) {
    value = expand_markers(value, parts.log_folder, site);
  }
  for (const auto& [name, value] : parts.node_variables) {
    variables.erase(name);
  }
  variables.erase("JVM_PID");
  return variables;
}

}  // namespace

std::vector<std::string_view> dependency_order(const Environment& environment) {
  struct Visit {
    std::string_view name;
    bool is_ready;
  };
  std::vector<Visit> stack;
  for (auto variable = environment.rbegin(); variable != environment.rend(); ++variable) {
    stack.push_back({variable->first, false});
  }
  std::vector<std::string_view> order;
  std::set<std::string_view> seen;
  while (!stack.empty()) {
    const auto [name, is_ready] = stack.back();
    stack.pop_back();
    if (is_ready) {
      order.push_back(name);
    } else if (const auto found = environment.find(name);
               found != environment.end() && seen.insert(name).second) {
      stack.push_back({found->first, true});
      for (const std::string_view used : names_used(found->second)) {
        stack.push_back({used, false});
      }
    }
  }
  return order;
}

std::string launch_script(const ScriptParts& parts, const SiteEnvironment& site) {
  std::string script = "#!/bin/bash\n\nset -o pipefail -e\n";
  const auto out = std::back_inserter(script);
  fmt::format_to(out, "export PRELAUNCH_OUT=\"{}\"\nexec >\"${{PRELAUNCH_OUT}}\"\n",
                 escaped(parts.log_folder / kScriptOutput));
  fmt::format_to(out, "export PRELAUNCH_ERR=\"{}\"\nexec 2>\"${{PRELAUNCH_ERR}}\"\n",
                 escaped(parts.log_folder / kScriptErrors));

  script += "echo \"Setting up env variables\"\n";
  const Environment variables = application_variables(parts, site);
  for (const std::string& name : site.whitelist) {
    if (const auto inherited = site.daemon.find(name);
        inherited != site.daemon.end() && !variables.contains(name)) {
      fmt::format_to(out, "export {}=\"{}\"\n", name, escaped(inherited->second));
    }
  }
  for (const auto& [name, value] : parts.node_variables) {
    fmt::format_to(out, "export {}=\"{}\"\n", name, escaped(value));
  }
  script += "export JVM_PID=\"$$\"\n";
  for (const std::string_view name : dependency_order(variables)) {
    fmt::format_to(out, "export {}=\"{}\"\n", name, variables.find(name)->second);
  }

  // The node has made the links already, which saves a process for each.
  script += "echo \"Setting up job resources\"\n";
  for (const Link& link : parts.links) {
    fmt::format_to(out, "[[ -L \"{0}\" ]] || ln -s -- \"{1}\" \"{0}\"\n", escaped(link.name),
                   escaped(link.target));
  }

  script += "echo \"Launching container\"\n";
  fmt::format_to(out, "exec /bin/bash -c \"{}\"\n",
                 expand_markers(absl::StrJoin(parts.command, " "), parts.log_folder, site));
  return script;
}

}  // namespace heddle::node
