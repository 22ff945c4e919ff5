#include "manager/tenure.h"

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "base/log.h"
#include "base/sleep.h"

namespace heddle::manager {
namespace {

constexpr Duration kPauseBetweenTerms{500};

class Tenure final : public Manager {
 public:
  Tenure(config::Site site, Activate activate)
      : site_(std::move(site)), activate_(std::move(activate)) {}

  Result<> begin(config::Site& site, const std::stop_token& stop) {
    HEDDLE_TRY(become_active(site, stop));
    addresses_ = active_->addresses();
    thread_ = std::jthread(std::bind_front(&Tenure::watch, this));
    return {};
  }

  [[nodiscard]] const Addresses& addresses() const override { return addresses_; }

 private:
  Result<> become_active(config::Site& site, const std::stop_token& stop) {
    // What a failed start has lost is no cause for the next to step down.
    set_cause(std::nullopt);
    active_ = HEDDLE_TRY(activate_(site, std::bind_front(&Tenure::set_cause, this), stop));
    return {};
  }

  void set_cause(std::optional<std::string> cause) {
    const std::scoped_lock lock(mutex_);
    cause_ = std::move(cause);
    is_deposed_.notify_one();
  }

  std::optional<std::string> await_cause(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    is_deposed_.wait(lock, stop, [this] { return cause_.has_value(); });
    return stop.stop_requested() ? std::nullopt : cause_;
  }

  void watch(const std::stop_token& stop) {
    while (const std::optional<std::string> cause = await_cause(stop)) {
      log::error("The manager steps down, and will start again from its store: {}", *cause);
      active_.reset();
      std::string last_failure;
      while (!active_ && sleep_for(kPauseBetweenTerms, stop)) {
        config::Site site = site_.reload();
        const Result<> begun = become_active(site, stop);
        if (!begun && std::exchange(last_failure, begun.error().message) != begun.error().message) {
          log::error("The manager cannot start again, and keeps trying: {}", last_failure);
        }
      }
    }
  }

  config::Site site_;
  Activate activate_;
  Addresses addresses_;

  std::mutex mutex_;
  std::condition_variable_any is_deposed_;
  std::optional<std::string> cause_;

  std::unique_ptr<Manager> active_;
  std::jthread thread_;
};

}  // namespace

Result<std::unique_ptr<Manager>> hold_office(config::Site& site, Activate activate,
                                             const std::stop_token& stop) {
  auto tenure = std::make_unique<Tenure>(site, std::move(activate));
  HEDDLE_TRY(tenure->begin(site, stop));
  return tenure;
}

}  // namespace heddle::manager
