#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "access/policy.h"
#include "base/time.h"
#include "rpc/service.h"

namespace heddle::manager {

// A manager's role, and the calls for a change of it, which other threads leave here for the one
// that makes the changes.
class Transitions {
 public:
  using Answer = std::move_only_function<void(const Result<>&)>;

  struct Deposal {
    std::string cause;
    bool was_asked_for = false;
  };

  explicit Transitions(bool is_automatic) : is_automatic_(is_automatic) {}

  // Hadoop's HAServiceProtocol, for the admin port in either role. Its handlers may block.
  rpc::Service service(const access::Policy& policy);

  // For any thread. Only a term's first cause counts.
  void depose(Deposal deposal);
  void wake();

  // The rest is for the thread that makes the changes.
  void begin_term();  // it counts as active from here until it is deposed
  Deposal await_deposal(const std::stop_token& stop);

  // Sleeps for at most so long, and gives the administrators who wait for it to become active.
  std::vector<Answer> await_requests(Duration time, const std::stop_token& stop);

 private:
  [[nodiscard]] bool is_active();
  void request_office(Answer answer);

  const bool is_automatic_;
  std::mutex mutex_;
  std::condition_variable_any has_news_;
  bool is_woken_ = false;
  std::optional<Deposal> deposal_ = Deposal();  // empty while it is active
  std::vector<Answer> requests_;
};

}  // namespace heddle::manager
