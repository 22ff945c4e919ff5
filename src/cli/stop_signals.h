#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <thread>

namespace heddle::cli {

// Turns SIGINT, SIGTERM and SIGHUP into a stop request, and ignores SIGPIPE. Make it before any
// other thread, so that all inherit the mask.
class StopSignals {
 public:
  enum class Hangup { kStops, kIsReported };

  explicit StopSignals(Hangup hangup = Hangup::kStops);
  ~StopSignals();

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }
  void request_stop() { source_.request_stop(); }
  void wait() const;

  // With kIsReported: true after a SIGHUP, and false after a stop request.
  bool wait_for_hangup();

  // Zero unless a signal made the request.
  [[nodiscard]] int signal() const { return signal_; }

 private:
  std::stop_source source_;
  std::atomic<int> signal_ = 0;
  std::mutex mutex_;
  std::condition_variable_any hung_up_;
  bool has_hangup_ = false;
  std::thread watcher_;
};

}  // namespace heddle::cli
