#include "cli/stop_signals.h"

#include <pthread.h>

#include <csignal>
#include <utility>

#include "base/sleep.h"

namespace heddle::cli {

StopSignals::StopSignals(Hangup hangup) {
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  // A blocked signal arrives even if it is ignored, which would undo nohup.
  struct sigaction action{};
  const bool is_ignored =
      ::sigaction(SIGHUP, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
  if (hangup == Hangup::kIsReported || !is_ignored) {
    sigaddset(&signals, SIGHUP);
  }
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  watcher_ = std::thread([this, signals, hangup] {
    int received = 0;
    while (::sigwait(&signals, &received) == 0 && received == SIGHUP &&
           hangup == Hangup::kIsReported) {
      const std::scoped_lock lock(mutex_);
      has_hangup_ = true;
      hung_up_.notify_all();
    }
    signal_ = received;
    request_stop();
  });
}

StopSignals::~StopSignals() {
  ::pthread_kill(watcher_.native_handle(), SIGINT);
  watcher_.join();
}

void StopSignals::wait() const {
  while (sleep_for(std::chrono::hours(24), token())) {
  }
}

bool StopSignals::wait_for_hangup() {
  std::unique_lock lock(mutex_);
  hung_up_.wait(lock, token(), [this] { return std::exchange(has_hangup_, false); });
  return !token().stop_requested();
}

}  // namespace heddle::cli
