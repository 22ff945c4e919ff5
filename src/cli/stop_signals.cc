#include "cli/stop_signals.h"

#include <pthread.h>

#include <condition_variable>
#include <csignal>
#include <mutex>

namespace heddle::cli {

StopSignals::StopSignals() {
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  // A blocked signal arrives even if it is ignored, which would undo nohup.
  if (struct sigaction hangup{};
      ::sigaction(SIGHUP, nullptr, &hangup) == 0 && hangup.sa_handler != SIG_IGN) {
    sigaddset(&signals, SIGHUP);
  }
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  watcher_ = std::thread([this, signals] {
    int received = 0;
    ::sigwait(&signals, &received);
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

bool sleep_for(Duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace heddle::cli
