#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cluster/eras.h"
#include "cluster/records.h"

// What outlives a manager, as plain data. Grants are not among it: nodes report them again.
namespace heddle::cluster {

// Its texts and lists are cut to a bounded size, whatever the site's limits on diagnostics.
struct StoredApplication {
  Submission submission;  // without what is in its StoredLaunch
  std::string user;
  bool is_unmanaged = false;
  ApplicationState state = ApplicationState::kNew;
  FinalStatus final_status = FinalStatus::kUndefined;
  std::string diagnostics;
  Timestamp submitted;
  Timestamp launched;
  Timestamp finished;
  std::optional<Timestamp> expires;
  Resources resource_seconds;
  Losses preempted;
  KeptFiles kept;
  LogStatus logs = LogStatus::kDisabled;
  std::optional<std::string> master_label;
  std::vector<Attempt> attempts;

  // Whether it has a StoredLaunch, and may have containers.
  [[nodiscard]] bool is_live() const;
};

// The large part of a submission, which seldom changes. It goes when the application ends.
struct StoredLaunch {
  std::vector<scheduler::AskRow> master_rows;
  std::shared_ptr<const LaunchDetails> details;
};

// A node that has registered, and has not departed.
struct StoredNode {
  struct Drain {
    Timestamp since;
    Duration timeout;  // negative for no limit
  };

  NodeAddress address;
  std::vector<std::string> addresses;
  std::optional<Resources> given_size;  // by an administrator
  std::optional<Timestamp> overcommit_end;
  std::optional<Drain> drain;
};

// One round's changes, to be stored all or not at all, and after those with lower numbers. An entry
// without a value is to be removed.
struct Write {
  WriteNumber number = 0;
  std::optional<Eras> eras;
  std::map<ApplicationId, std::optional<StoredApplication>> applications;
  std::map<ApplicationId, std::optional<StoredLaunch>> launches;
  std::map<NodeId, std::optional<StoredNode>> nodes;
  std::map<std::string, std::string> memos;  // the manager's own, by name; opaque in this room
};

// The sum of the writes that were committed.
struct StoredState {
  Eras eras;
  std::map<ApplicationId, StoredApplication> applications;
  std::map<ApplicationId, StoredLaunch> launches;
  std::map<NodeId, StoredNode> nodes;
  std::map<std::string, std::string> memos;

  void apply(const Write& write);
};

StoredApplication to_stored(const Application& application, LogStatus logs);

// With no seat, launch or session.
Application from_stored(StoredApplication stored, Timestamp now);

}  // namespace heddle::cluster
