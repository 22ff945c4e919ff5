#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/result.h"
#include "model/ids.h"
#include "node/system/child.h"
#include "node/system/folder.h"

// One run of a container's command, and what its record tells a daemon that did not start it. See
// supervisor/contract.h. These functions block.
namespace heddle::node {

inline constexpr const char* kRecordSuffix = ".exit";

struct Run {
  std::int64_t number = 0;  // no two supervisors of a container get the same
  ProcessMark supervisor;   // once it is known to have been started

  [[nodiscard]] bool has_begun() const { return supervisor.pid != 0; }
};

std::string record_name(const ContainerId& id, std::int64_t run);

// The supervisor that has this record, if it still runs.
std::optional<Child> holder_of_record(const Folder& own, const std::string& name);

// Makes sure that this run never begins. False if it may have begun already.
[[nodiscard]] bool call_off_run(const Folder& own, const std::string& name);

// Once its supervisor has gone. Empty if the record says nothing.
std::optional<ChildExit> recorded_exit(const Folder& own, const std::string& name);

// Kills what is left of a supervisor's session. The caller must know that the id names no other.
void kill_session(pid_t leader);

// The same when nothing keeps the id from being used again, so that only a session with a process
// of that container is taken for it.
void kill_session_of(const ContainerId& id, pid_t leader);

}  // namespace heddle::node
