#include "node/localizer/hadoop_shell.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <memory>

#include "base/null_terminated.h"
#include "base/text.h"

namespace heddle::node::localizer {
namespace {

constexpr off_t kMostComplaintBytes = 2000;
constexpr int kMostLineBytes = 4096;
constexpr int kCannotRun = 127;

Result<pid_t> start(const std::vector<std::string>& command,
                    const std::vector<std::string>& environment, UniqueFd output,
                    const UniqueFd& errors) {
  const std::vector<char*> arguments = null_terminated(command);
  const std::vector<char*> variables = null_terminated(environment);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child != 0) {
    return child > 0 ? Result<pid_t>(child) : fail_errno("cannot start " + command[0]);
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() == parent && dup2(output.get(), STDOUT_FILENO) >= 0 &&
      dup2(errors.get(), STDERR_FILENO) >= 0) {
    execve(arguments[0], arguments.data(), variables.data());
  }
  _exit(kCannotRun);
}

Result<> pass_lines(std::FILE* output, const HadoopShell::LineTaker& take) {
  std::array<char, kMostLineBytes> line{};
  while (std::fgets(line.data(), kMostLineBytes, output) != nullptr) {
    HEDDLE_TRY(take(trim(line.data())));
  }
  return {};
}

Result<std::string> last_words(const UniqueFd& errors) {
  const off_t start = std::max<off_t>(lseek(errors.get(), 0, SEEK_END) - kMostComplaintBytes, 0);
  return std::string(trim(HEDDLE_TRY(read_at(errors, start, kMostComplaintBytes))));
}

}  // namespace

std::optional<HadoopShell> HadoopShell::find(const Order& order) {
  for (const std::string& folder : split_list(order.rules.hadoop_folders, ':')) {
    const Path program = Path(folder) / "hadoop";
    if (program.is_absolute() && ::access(program.c_str(), X_OK) == 0 &&
        std::filesystem::is_regular_file(program)) {
      std::vector<std::string> environment = order.rules.hadoop_environment;
      environment.push_back("HADOOP_USER_NAME=" + order.user);
      // Java decodes its arguments, and encodes the names of files, by the locale.
      environment.emplace_back("LC_ALL=C.UTF-8");
      return HadoopShell(program, std::move(environment));
    }
  }
  return std::nullopt;
}

Result<> HadoopShell::run(const std::vector<std::string>& arguments, const LineTaker& take) const {
  const UniqueFd errors(memfd_create("errors", MFD_CLOEXEC));
  std::array<int, 2> ends{};
  if (!errors || pipe2(ends.data(), O_CLOEXEC) != 0) {
    return fail_errno("cannot start " + program_.string());
  }
  UniqueFd inlet(ends[1]);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> output(fdopen(ends[0], "r"), std::fclose);
  if (!output) {
    return fail_errno("cannot start " + program_.string());
  }
  std::vector<std::string> command{program_, "fs"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const pid_t child = HEDDLE_TRY(start(command, environment_, std::move(inlet), errors));

  const Result<> taken = pass_lines(output.get(), take);
  if (!taken) {
    kill(child, SIGKILL);
  }
  int status = -1;
  waitpid(child, &status, 0);
  if (taken && status != 0) {
    return fail("{} fs {} ended with exit code {}: {}", program_.string(), arguments.front(),
                WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                HEDDLE_TRY(last_words(errors)));
  }
  return taken;
}

}  // namespace heddle::node::localizer
