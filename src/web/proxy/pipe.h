#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string_view>

#include "web/http.h"

namespace heddle::web {

// Carries a body from the thread that fetches it to the server's, no faster than it is read.
class Pipe : public std::enable_shared_from_this<Pipe> {
 public:
  // For Response::await_part. Once it is dropped, the pipe is abandoned.
  std::move_only_function<void(PartReceiver)> outlet();

  // Waits for room. False if the pipe was abandoned, or the stop was requested.
  bool put(std::string_view bytes, const std::stop_token& stop);
  void finish(Part::Sequel sequel);
  bool is_abandoned();

 private:
  void pass_on(std::unique_lock<std::mutex> lock);

  std::mutex mutex_;
  std::condition_variable_any has_room_;
  Part held_;
  PartReceiver receiver_;
  bool is_abandoned_ = false;
};

}  // namespace heddle::web
