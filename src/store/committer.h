#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "cluster/journal.h"
#include "model/resources.h"
#include "store/backend.h"

namespace heddle::store {

// Commits the cluster's writes on a thread of its own: all that came during one commit go into the
// next. One that is refused is tried again, with those after it, for as long as it takes.
class Committer {
 public:
  // These are called on that thread. After `lost`, it does nothing more.
  struct Listener {
    std::function<void(cluster::WriteNumber through)> committed;
    std::function<void(const cluster::StoreHealth&)> health_changed;
    std::function<void(const std::string& cause)> lost;
  };

  // The backend has been loaded. At its end the committer tries once more with what it still has.
  Committer(std::unique_ptr<Backend> backend, ResourceTypes types, Listener listener);

  // Does not block.
  void post(std::shared_ptr<const cluster::Write> write);

 private:
  void run(const std::stop_token& stop);
  void gather(const std::stop_token& stop);
  bool commit();
  void report(cluster::StoreHealth health);

  std::unique_ptr<Backend> backend_;
  ResourceTypes types_;
  Listener listener_;

  Batch batch_;
  cluster::WriteNumber batch_through_ = 0;
  cluster::StoreHealth health_;
  Instant next_look_;  // at the room that is left

  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::vector<std::shared_ptr<const cluster::Write>> waiting_;
  std::jthread thread_;
};

}  // namespace heddle::store
