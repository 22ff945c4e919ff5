#include "node/system/process_table.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"
#include "base/unique_fd.h"

namespace heddle::node {
namespace {

UniqueFd open_process(pid_t pid) {
  const std::string path = "/proc/" + std::to_string(pid);
  return UniqueFd(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

std::optional<ProcessRow> read_process(pid_t pid, const UniqueFd& folder) {
  const UniqueFd file(openat(folder.get(), "stat", O_RDONLY | O_CLOEXEC));
  std::array<char, 1024> buffer;
  const ssize_t size = read(file.get(), buffer.data(), buffer.size());
  if (size <= 0) {
    return std::nullopt;
  }
  // Fields are numbered as in proc(5). The second is the name, in brackets, and may hold anything.
  std::string_view rest(buffer.data(), size);
  rest.remove_prefix(rest.rfind(')') + 2);
  std::array<std::string_view, 25> fields;
  for (std::size_t field = 3; field < fields.size(); ++field) {
    fields[field] = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(fields[field].size() + 1, rest.size()));
  }
  const auto number = [&fields](std::size_t field) {
    return parse_number<std::int64_t>(fields[field]).value_or(0);
  };
  return ProcessRow{.pid = pid,
                    .parent = parse_number<pid_t>(fields[4]).value_or(0),
                    .session = parse_number<pid_t>(fields[6]).value_or(0),
                    .started = parse_number<std::uint64_t>(fields[22]).value_or(0),
                    .is_zombie = fields[3] == "Z",
                    .cpu_ticks = number(14) + number(15) + number(16) + number(17),
                    .virtual_bytes = number(23),
                    .resident_pages = number(24)};
}

}  // namespace

std::optional<ProcessRow> find_process(pid_t pid) { return read_process(pid, open_process(pid)); }

std::vector<ProcessRow> all_processes() {
  std::vector<ProcessRow> rows;
  const std::unique_ptr<DIR, int (*)(DIR*)> proc(opendir("/proc"), closedir);
  while (const dirent* entry = proc ? readdir(proc.get()) : nullptr) {
    const auto pid = parse_number<pid_t>(entry->d_name);
    if (const auto row = pid ? find_process(*pid) : std::nullopt) {
      rows.push_back(*row);
    }
  }
  return rows;
}

std::vector<ProcessRow> processes_under(pid_t leader) {
  std::vector<ProcessRow> found;
  std::multimap<pid_t, ProcessRow> by_parent;
  for (const ProcessRow& row : all_processes()) {
    if (row.pid == leader) {
      continue;
    }
    if (row.parent == leader || row.session == leader) {
      found.push_back(row);
    } else {
      by_parent.emplace(row.parent, row);
    }
  }
  for (std::size_t next = 0; next < found.size(); ++next) {
    while (const auto child = by_parent.extract(found[next].pid)) {
      found.push_back(child.mapped());
    }
  }
  return found;
}

void send_signal(const ProcessRow& process, int signal) {
  // The open folder stays tied to one process, whatever becomes of its id.
  const UniqueFd folder = open_process(process.pid);
  if (const auto now = read_process(process.pid, folder); now && now->started == process.started) {
    syscall(SYS_pidfd_send_signal, folder.get(), signal, nullptr, 0);
  }
}

}  // namespace heddle::node
