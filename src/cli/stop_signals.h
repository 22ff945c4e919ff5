#pragma once

#include <atomic>
#include <stop_token>
#include <thread>

#include "base/time.h"

namespace heddle::cli {

// Turns SIGINT, SIGTERM and SIGHUP into a stop request, and ignores SIGPIPE. Make it before any
// other thread, so that all inherit the mask.
class StopSignals {
 public:
  StopSignals();
  ~StopSignals();

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }
  void request_stop() { source_.request_stop(); }
  void wait() const;

  // Zero unless a signal made the request.
  [[nodiscard]] int signal() const { return signal_; }

 private:
  std::stop_source source_;
  std::atomic<int> signal_ = 0;
  std::thread watcher_;
};

// False if a stop request cut it short.
bool sleep_for(Duration duration, const std::stop_token& stop);

}  // namespace heddle::cli
