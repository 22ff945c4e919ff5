#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "node/system/folder.h"

namespace heddle::node {

// One control group of the kernel's, of either version. It is only a name, and may be copied. Any
// thread may call its methods, and they block.
class Cgroup {
 public:
  // Version 1 has a folder for each controller, and version 2 has one for both.
  static Cgroup of_version_1(Path memory, Path cpu) {
    return {1, std::move(memory), std::move(cpu)};
  }
  static Cgroup of_version_2(const Path& folder) { return {2, folder, folder}; }

  [[nodiscard]] int version() const { return version_; }
  [[nodiscard]] const Path& memory_folder() const { return memory_; }
  [[nodiscard]] const Path& cpu_folder() const { return cpu_; }
  [[nodiscard]] Cgroup parent() const;
  [[nodiscard]] Cgroup below(const Path& name) const;
  [[nodiscard]] std::vector<std::string> children() const;

  // Its parent must exist. It may exist itself.
  [[nodiscard]] Result<> make() const;

  // Lets the groups below it have bounds. Under version 2 it must hold no process itself.
  [[nodiscard]] Result<> delegate() const;

  // Moves this whole process in.
  [[nodiscard]] Result<> enter() const;
  [[nodiscard]] bool holds_only_this_process() const;

  // False if the kernel refuses because the group holds more already, as version 1 does.
  [[nodiscard]] Result<bool> limit_memory(std::int64_t bytes) const;

  // A usual group has the weight 1.
  [[nodiscard]] Result<> limit_cpu(std::int64_t weight, std::optional<double> cores) const;

  // A process with one thread joins the group by writing 0 to each.
  [[nodiscard]] std::vector<Path> doors() const;

  // Whether the kernel has killed in it for passing its own limit.
  [[nodiscard]] bool has_run_out_of_memory() const;
  [[nodiscard]] std::optional<std::int64_t> peak_bytes() const;

  // Kills its processes, and waits a little for them to go.
  void kill_all() const;

  // Fails while it holds a process or a group.
  [[nodiscard]] Result<> remove() const;

 private:
  Cgroup(int version, Path memory, Path cpu)
      : version_(version), memory_(std::move(memory)), cpu_(std::move(cpu)) {}

  [[nodiscard]] std::vector<Path> folders() const;

  int version_;
  Path memory_;
  Path cpu_;
};

}  // namespace heddle::node
