#pragma once

#include <absl/container/btree_set.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "node/journal/journal.h"
#include "node/logs/aggregation/report.h"
#include "node/logs/aggregation/upload.h"
#include "node/system/executor.h"

namespace heddle::node {

// Decides when each application's logs are uploaded, and tries until they are. It goes by the
// folders on disk, so it also takes the logs of containers that it was never told of.
//
// For the clerk's thread only. The uploads run on threads of its own, one at a time for each
// application.
class Aggregator {
 public:
  struct Listener {
    std::function<void(const AggregationReport&)> reported;
    std::function<bool(const ContainerId&)> is_held;  // called on any thread
  };

  Aggregator(const AggregationSettings& settings, const LogFiles& files, Journal& journal,
             Executor& clerk, Listener listener);
  Aggregator(const Aggregator&) = delete;
  Aggregator& operator=(const Aggregator&) = delete;

  // It cuts short the uploads that are under way. The clerk must have stopped.
  ~Aggregator();

  // What an earlier run has uploaded, of applications that are yet to be opened.
  void recall(std::map<ContainerId, SavedUpload> uploads) { recalled_ = std::move(uploads); }

  // Also for an application that was closed, whose `done` is then dropped.
  void open(const std::shared_ptr<const LogRecord>& record);
  void start(const ContainerId& container, bool is_master);
  void end(const ContainerId& container, std::int32_t exit_status);

  // `done` runs once everything is confirmed.
  void close(const ApplicationId& id, Executor::Task done);

  // `then` runs once no upload is under way.
  void when_idle(Executor::Task then);

 private:
  struct Application {
    std::shared_ptr<const LogRecord> record;
    LogPolicy policy;
    FileFilter at_end;
    std::optional<FileFilter> rolled;

    std::map<ContainerId, bool> running;   // and whether each is a master
    absl::btree_set<ContainerId> settled;  // uploaded whole, or left out by the policy
    std::map<ContainerId, std::map<FileKey, Sent>> sent;

    Executor::Task done;  // while it is closed
    bool is_uploading = false;
    bool has_news = false;  // it was opened or closed during the upload
    std::uint64_t alarm = 0;
    int failures = 0;  // in a row
    std::string last_failure;
  };

  void take_recalled(Application& application);
  void settle(Application& application, const ContainerId& container);
  void read_terms(Application& application) const;
  void upload_after(Application& application, Duration delay);
  void begin_upload(Application& application);
  void send(Application& application, const std::set<ContainerId>& containers);
  void end_upload(Application& application, Result<std::vector<ContainerUpload>> outcome);
  void go_on(Application& application, const std::optional<Error>& failure);
  void note_failure(Application& application, const Error& failure);

  Journal& journal_;
  Executor& clerk_;
  Listener listener_;
  std::stop_source stop_;
  UploadTools tools_;

  // One is erased only while it is not uploading, so an upload's steps hold a reference.
  std::map<ApplicationId, Application> applications_;
  std::map<ContainerId, SavedUpload> recalled_;
  std::uint64_t alarms_ = 0;
  std::size_t uploads_ = 0;
  Executor::Task idle_;

  Executor uploaders_;  // last, so that its threads end first
};

}  // namespace heddle::node
