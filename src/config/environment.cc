#include "config/environment.h"

#include <unistd.h>

#include <array>

#include "base/log.h"
#include "base/result.h"
#include "base/text.h"
#include "config/site_program.h"

namespace heddle::config {
namespace {

constexpr ProgramLimits kScriptLimits{std::chrono::seconds(30), std::size_t{4} << 20};

// Runs the scripts that are its arguments, and then prints the environment. bin/yarn exports the
// folders whether or not the scripts do. A script saved on Windows is run from a clean copy.
constexpr const char* kSourceScripts = R"sh(
for heddle_script; do
  if LC_ALL=C command -p grep -q -e $'\r$' -e $'^\xef\xbb\xbf' "$heddle_script"; then
    heddle_text=$(LC_ALL=C command -p sed -e '1s/^\xef\xbb\xbf//' -e 's/\r$//' "$heddle_script")
    "$BASH" -n -c "$heddle_text" "$heddle_script" || exit
    . /dev/stdin <<<"$heddle_text" >&2
  else
    "$BASH" -n "$heddle_script" || exit
    . "$heddle_script" >&2
  fi
done
export JAVA_HOME HADOOP_{,COMMON_,HDFS_,YARN_,MAPRED_}HOME {HADOOP,YARN}_{LOG_DIR,OPTS}
export {HADOOP,YARN}_{PID_DIR,IDENT_STRING,STOP_TIMEOUT,NICENESS} YARN_{RESOURCE,NODE}MANAGER_USER
command -p env -0
)sh";

void add_variable(Environment& environment, std::string_view assignment) {
  if (const std::size_t equals = assignment.find('='); equals != std::string_view::npos) {
    environment.emplace(assignment.substr(0, equals), assignment.substr(equals + 1));
  }
}

Result<Environment> after_scripts(const std::vector<std::string>& scripts,
                                  const Environment& before) {
  std::vector<std::string> command{"/bin/bash", "--norc", "-c", kSourceScripts, "bash"};
  command.insert(command.end(), scripts.begin(), scripts.end());
  const ProgramOutput output = HEDDLE_TRY(run_site_program(command, before, kScriptLimits));
  if (output.output.empty()) {
    return fail("bash did not get to its end: {}",
                output.complaints.empty() ? "it calls exit" : output.complaints);
  }
  if (!output.complaints.empty()) {
    log::warn("{}", output.complaints);
  }
  Environment after;
  for (std::string_view rest = output.output; rest.contains('\0');) {
    add_variable(after, rest.substr(0, rest.find('\0')));
    rest.remove_prefix(rest.find('\0') + 1);
  }
  for (const char* set_by_bash : {"_", "SHLVL", "PWD", "OLDPWD"}) {
    after.erase(set_by_bash);
    if (const auto old = before.find(set_by_bash); old != before.end()) {
      after.insert(*old);
    }
  }
  return after;
}

std::string value_of(const Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

void set_if_unset(Environment& environment, const char* name, const std::string& value) {
  if (!value.empty() && value_of(environment, name).empty()) {
    environment[name] = value;
  }
}

// The folder above the bin/ in which a program on the PATH really lies, or nothing.
std::filesystem::path home_of(const char* program, const Environment& environment) {
  for (const std::filesystem::path folder : split_list(value_of(environment, "PATH"), ':')) {
    std::error_code error;
    const auto real = std::filesystem::canonical(folder / program, error);
    if (!error && ::access(real.c_str(), X_OK) == 0) {
      return real.parent_path().parent_path();
    }
  }
  return {};
}

// A configuration folder is usually $HADOOP_HOME/etc/hadoop.
std::string find_hadoop(const std::optional<std::filesystem::path>& folder,
                        const Environment& environment) {
  const std::array<std::filesystem::path, 4> homes{
      value_of(environment, "HADOOP_PREFIX"), value_of(environment, "HADOOP_COMMON_HOME"),
      folder ? folder->parent_path().parent_path() : "", home_of("hadoop", environment)};
  for (const auto& home : homes) {
    if (std::error_code error;
        !home.empty() && std::filesystem::is_directory(home / "share/hadoop/common", error)) {
      return home;
    }
  }
  return "";
}

void run_scripts_of(const std::filesystem::path& folder, Environment& environment,
                    std::vector<Problem>& problems) {
  std::vector<std::string> scripts;
  for (const char* name : {"hadoop-env.sh", "yarn-env.sh"}) {
    if (std::error_code error; std::filesystem::exists(folder / name, error)) {
      scripts.push_back(folder / name);
    }
  }
  if (scripts.empty()) {
    return;
  }
  if (auto changed = after_scripts(scripts, environment)) {
    environment = std::move(*changed);
  } else {
    const std::string file = scripts.size() == 1 ? scripts[0] : scripts[0] + " or yarn-env.sh";
    problems.push_back({{.file = file}, changed.error().message});
  }
}

}  // namespace

Environment process_environment() {
  Environment environment;
  for (char** assignment = environ; *assignment != nullptr; ++assignment) {
    add_variable(environment, *assignment);
  }
  return environment;
}

Environment site_environment(const std::optional<std::filesystem::path>& folder,
                             Environment inherited, std::vector<Problem>& problems) {
  Environment environment = std::move(inherited);
  // The scripts may use these two, and may also show where Hadoop is.
  set_if_unset(environment, "HADOOP_HOME", find_hadoop(folder, environment));
  if (folder) {
    environment["HADOOP_CONF_DIR"] = *folder;
    run_scripts_of(*folder, environment, problems);
    environment["HADOOP_CONF_DIR"] = *folder;
  }
  set_if_unset(environment, "HADOOP_HOME", find_hadoop(folder, environment));
  for (const char* name :
       {"HADOOP_COMMON_HOME", "HADOOP_HDFS_HOME", "HADOOP_YARN_HOME", "HADOOP_MAPRED_HOME"}) {
    set_if_unset(environment, name, value_of(environment, "HADOOP_HOME"));
  }
  set_if_unset(environment, "JAVA_HOME", home_of("java", environment));
  return environment;
}

}  // namespace heddle::config
