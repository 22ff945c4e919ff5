// heddle-localizer: fetches one resource, as its user. See contract.h.

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>

#include <algorithm>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <span>

#include "base/text.h"
#include "node/localizer/budget.h"
#include "node/localizer/contract.h"
#include "node/localizer/unpack.h"
#include "node/system/folder.h"
#include "node/system/identity.h"

namespace heddle::node::localizer {
namespace {

namespace fs = std::filesystem;

struct Order {
  Identity identity;
  Path source;
  Path name;
  std::int64_t timestamp_ms;
  Budget budget;
  bool unpack;
  bool is_public;
  bool outside_links;
};

struct Source {
  UniqueFd fd;
  struct stat status{};
};

Result<Order> parse_order(std::span<char*> words) {
  const auto number = [&](std::size_t index) { return parse_number<std::int64_t>(words[index]); };
  const auto has = [&](std::string_view flag) {
    return std::ranges::find(words.subspan(7), flag) != words.end();
  };
  const auto identity = words.size() >= 7 ? parse_identity(words[1]) : std::nullopt;
  if (!identity || !number(4) || !number(5) || !number(6)) {
    return fail("{} is started by Heddle's node, once for each resource", kProgramName);
  }
  return Order{.identity = *identity,
               .source = words[2],
               .name = words[3],
               .timestamp_ms = *number(4),
               .budget = Budget(*number(5), *number(6)),
               .unpack = has(kUnpackFlag),
               .is_public = has(kPublicFlag),
               .outside_links = has(kOutsideLinksFlag)};
}

// Judges the file that was opened, wherever the links on the way to it led.
bool anyone_may_read(const Source& source) {
  return (source.status.st_mode & S_IROTH) != 0 &&
         is_open_to_all(fs::read_symlink(fmt::format("/proc/self/fd/{}", source.fd.get())));
}

Result<Source> open_source(const Path& path, const Order& order) {
  Source source{UniqueFd(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY))};
  if (!source.fd || fstat(source.fd.get(), &source.status) != 0) {
    return fail_errno("cannot read " + path.string());
  }
  if (!S_ISREG(source.status.st_mode) && !S_ISDIR(source.status.st_mode)) {
    return fail("{} is not a file or folder", path.string());
  }
  if (order.is_public && !(anyone_may_read(source) && is_open_to_all(path))) {
    return fail("{} is not publicly accessible, so it cannot be a public resource", path.string());
  }
  return source;
}

Result<> check_unchanged(const Source& source, const Order& order) {
  struct stat now{};
  if (fstat(source.fd.get(), &now) != 0) {
    return fail_errno("cannot read it");
  }
  const std::int64_t modified_ms = now.st_mtim.tv_sec * 1000 + now.st_mtim.tv_nsec / 1'000'000;
  if (modified_ms != order.timestamp_ms) {
    return fail("it changed on src filesystem: its time is {}, and {} was expected", modified_ms,
                order.timestamp_ms);
  }
  return {};
}

Result<> copy_file(const Source& source, const Path& target, Budget& budget) {
  HEDDLE_TRY(budget.spend_bytes(source.status.st_size));
  const UniqueFd copy(open(target.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0700));
  if (!copy) {
    return fail_errno("cannot create " + target.string());
  }
  for (off_t done = 0; done < source.status.st_size;) {
    const ssize_t sent = sendfile(copy.get(), source.fd.get(), &done, source.status.st_size - done);
    if (sent <= 0) {
      return sent == 0 ? fail("it shrank while it was copied") : fail_errno("cannot copy it");
    }
  }
  return {};
}

// Links are followed, as YARN follows them.
Result<> copy_tree(const Path& path, const Source& source, const Path& target, Order& order) {
  HEDDLE_TRY(order.budget.spend_entries(1));
  if (S_ISREG(source.status.st_mode)) {
    return copy_file(source, target, order.budget);
  }
  fs::create_directory(target);
  for (const Path& child : fs::directory_iterator(path)) {
    const Source opened = HEDDLE_TRY(open_source(child, order));
    HEDDLE_TRY(copy_tree(child, opened, target / child.filename(), order));
  }
  return {};
}

// YARN's modes: every file can be run, and none written.
void set_modes(const Path& path, bool is_public) {
  const fs::file_status status = fs::symlink_status(path);
  if (fs::is_directory(status)) {
    fs::permissions(path, static_cast<fs::perms>(is_public ? 0755 : 0700));
    for (const Path& child : fs::directory_iterator(path)) {
      set_modes(child, is_public);
    }
  } else if (fs::is_regular_file(status)) {
    fs::permissions(path, static_cast<fs::perms>(is_public ? 0555 : 0500));
  }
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

Result<std::int64_t> localize(std::span<char*> words) try {
  Order order = HEDDLE_TRY(parse_order(words));
  HEDDLE_TRY(confine(order.identity));
  const Source source = HEDDLE_TRY(open_source(order.source, order));
  HEDDLE_TRY(check_unchanged(source, order));
  if (order.unpack && S_ISREG(source.status.st_mode) && is_archive_name(order.name.string())) {
    HEDDLE_TRY(unpack(source.fd, order.name, order.budget));
    if (!order.outside_links) {
      HEDDLE_TRY(check_links(order.name));
    }
  } else {
    HEDDLE_TRY(copy_tree(order.source, source, order.name, order));
  }
  HEDDLE_TRY(check_unchanged(source, order));
  set_modes(order.name, order.is_public);
  return order.budget.disk_bytes();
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
  const auto bytes = localize({arguments, arguments + count});
  if (!bytes) {
    report_and_exit(bytes.error().message.c_str(), 1);
  }
  report_and_exit(std::to_string(*bytes).c_str(), 0);
} catch (const std::exception& error) {
  heddle::node::localizer::report_and_exit(error.what(), 1);
}
