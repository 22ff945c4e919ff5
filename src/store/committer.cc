#include "store/committer.h"

#include <pthread.h>

#include <chrono>
#include <utility>

#include "base/clock.h"
#include "base/sleep.h"
#include "store/state_format.h"

namespace heddle::store {
namespace {

using Level = cluster::StoreHealth::Level;

constexpr Duration kRetryPause{250};
constexpr Duration kLookInterval{1000};

}  // namespace

Committer::Committer(std::unique_ptr<Backend> backend, ResourceTypes types, Listener listener)
    : backend_(std::move(backend)),
      types_(std::move(types)),
      listener_(std::move(listener)),
      thread_(std::bind_front(&Committer::run, this)) {}

void Committer::post(std::shared_ptr<const cluster::Write> write) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(std::move(write));
  has_work_.notify_one();
}

void Committer::run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "store");
  for (bool is_last = false; !is_last;) {
    is_last = stop.stop_requested();
    gather(stop);
    if (!batch_.empty() && !commit()) {
      return;
    }
    if (!batch_.empty()) {
      sleep_for(kRetryPause, stop);
    } else if (health_.level == Level::kFailing || steady_now() >= next_look_) {
      next_look_ = steady_now() + kLookInterval;
      const Result<> room = backend_->check_room();
      report(room ? cluster::StoreHealth()
                  : cluster::StoreHealth{Level::kShortOfRoom, room.error().message});
    }
  }
}

void Committer::gather(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (batch_.empty()) {
    has_work_.wait_for(lock, stop, kLookInterval, [this] { return !waiting_.empty(); });
  }
  const auto writes = std::exchange(waiting_, {});
  lock.unlock();
  for (const auto& write : writes) {
    add_to_batch(*write, types_, batch_);
    batch_through_ = write->number;
  }
}

// False if the store is lost.
bool Committer::commit() {
  const Verdict verdict = backend_->commit(batch_);
  switch (verdict.kind) {
    case Verdict::Kind::kDone:
      batch_.clear();
      listener_.committed(batch_through_);
      return true;
    case Verdict::Kind::kRefused: report({Level::kFailing, verdict.cause}); return true;
    case Verdict::Kind::kUnknown: listener_.lost(verdict.cause); return false;
  }
  std::unreachable();
}

void Committer::report(cluster::StoreHealth health) {
  if (health != health_) {
    health_ = std::move(health);
    listener_.health_changed(health_);
  }
}

}  // namespace heddle::store
