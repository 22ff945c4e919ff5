// heddle-localizer: fetches one resource, as its user. See contract.h.

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <clocale>
#include <csignal>
#include <cstdio>
#include <new>

#include "node/localizer/memory_limit.h"
#include "node/localizer/sources.h"
#include "node/localizer/unpack.h"

namespace heddle::node::localizer {
namespace {

namespace fs = std::filesystem;

using hdfs::Failure;
using hdfs::FileResult;

// YARN's modes: every file can be run, and none written.
Result<> set_modes(const Path& path, bool is_shared) {
  const fs::file_status status = fs::symlink_status(path);
  if (fs::is_symlink(status)) {
    return {};
  }
  const mode_t mode = fs::is_directory(status) ? 0755 : 0555;
  if (chmod(path.c_str(), is_shared ? mode : mode & S_IRWXU) != 0) {
    return fail_errno("cannot set the mode of " + path.string());
  }
  if (fs::is_directory(status)) {
    for (const Path& child : fs::directory_iterator(path)) {
      HEDDLE_TRY(set_modes(child, is_shared));
    }
  }
  return {};
}

Result<> confine(const Identity& identity) {
  // The user must not reach a public resource through /proc while it is still theirs.
  if (!become(identity) || prctl(PR_SET_DUMPABLE, 0) != 0) {
    return fail_errno("cannot take the identity " + to_string(identity));
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  umask(0077);
  return {};
}

// Only a copy that is to be shared fails with kUnsupported.
FileResult<> fetch_remote(const Order& order, Budget& budget) {
  if (order.source.scheme == "http" || order.source.scheme == "https") {
    return fetch_over_http(order, budget);
  }
  FileResult<> fetched = fetch_from_hdfs(order, budget);
  if (fetched || fetched.error().kind != Failure::Kind::kUnsupported || order.is_shared) {
    return fetched;
  }
  fs::remove_all(name_of(order.source));
  return fetch_with_hadoop(order, fetched.error(), budget);
}

// The folder takes the archive's name, and its place in the budget.
Result<> unpack_in_place(const Order& order, Budget& budget) {
  const Path name = name_of(order.source);
  const UniqueFd archive(open(name.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
  if (!archive) {
    return fail_errno("cannot read its copy");
  }
  fs::remove(name);
  budget = Budget(order.rules);
  return unpack(archive, order, budget);
}

FileResult<std::int64_t> localize(const std::vector<std::string>& arguments) try {
  const Order order = HEDDLE_TRY(parse_order(arguments));
  HEDDLE_TRY(limit_memory(order.rules));
  HEDDLE_TRY(confine(order.identity));
  Budget budget(order.rules);
  if (order.source.scheme == "file") {
    HEDDLE_TRY(fetch_local(order, budget));
  } else {
    HEDDLE_TRY(fetch_remote(order, budget));
    if (is_to_be_unpacked(order) && fs::is_regular_file(name_of(order.source))) {
      HEDDLE_TRY(unpack_in_place(order, budget));
    }
  }
  HEDDLE_TRY(set_modes(name_of(order.source), order.is_shared));
  return budget.disk_bytes();
} catch (const fs::filesystem_error& error) {
  return fail("{}: {}", error.path1().string(), error.code().message());
}

[[noreturn]] void report_and_exit(const char* report, int exit_code) {
  std::puts(report);
  std::fflush(stdout);
  // A leak checker, where one is built in, cannot attach to this process at exit.
  _exit(exit_code);
}

}  // namespace
}  // namespace heddle::node::localizer

int main(int count, char** arguments) try {
  using namespace heddle::node::localizer;
  // For the names of entries.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  std::set_new_handler([] { report_and_exit("it takes more memory than a download may have", 1); });
  const auto bytes = localize({arguments + 1, arguments + count});
  if (!bytes) {
    const bool needs_hadoop = bytes.error().kind == Failure::Kind::kUnsupported;
    report_and_exit(bytes.error().message.c_str(), needs_hadoop ? kExitCannotShare : 1);
  }
  report_and_exit(std::to_string(*bytes).c_str(), 0);
} catch (const std::exception& error) {
  heddle::node::localizer::report_and_exit(error.what(), 1);
}
