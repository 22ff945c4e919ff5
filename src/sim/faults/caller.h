#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "sim/faults/world.h"

namespace heddle::sim::faults {

inline constexpr Host kManagers = 2;  // they are the first hosts
inline constexpr Host kStoreHost = 2;
inline constexpr Host kClientHost = 3;
inline constexpr Host kFirstNodeHost = 4;

inline constexpr Duration kCallTimeout = std::chrono::seconds(1);
inline constexpr Duration kRetryPause{100};

// It gets nothing if there was no answer in time, or the other side does not serve.
template <class Answer>
using Respond = std::function<void(std::optional<Answer>)>;

// One call. The request may arrive never, or more than once; `done` runs once, if `life` lasts.
template <class Answer>
void call(World& world, const Life& life, Host from, Host to,
          std::function<void(Respond<Answer>)> serve, Respond<Answer> done) {
  const auto finish =
      [alive = std::weak_ptr(life),
       pending = std::make_shared<Respond<Answer>>(std::move(done))](std::optional<Answer> answer) {
        if (*pending && !alive.expired()) {
          std::exchange(*pending, nullptr)(std::move(answer));
        }
      };
  world.after(kCallTimeout, [finish] { finish(std::nullopt); });
  world.send(from, to, [&world, from, to, finish, work = std::move(serve)] {
    work([&world, from, to, finish](std::optional<Answer> answer) {
      world.send(to, from, [finish, reply = std::move(answer)] { finish(reply); });
    });
  });
}

// One party's calls to whichever manager leads, one at a time.
//
// A try that was given up may still arrive, even after the next try of the same call. But once a
// manager has had a later call, the earlier one's connection is long closed.
class Caller {
 public:
  Caller(World& world, Host host) : world_(world), host_(host), target_(world.one_in(2) ? 0 : 1) {}

  // Tries until there is an answer. `prepare` makes each try, which runs at the manager.
  template <class Answer>
  using Try = std::function<void(Host manager, Respond<Answer>)>;

  template <class Answer>
  void call(const Life& life, const std::function<Try<Answer>()>& prepare,
            const std::function<void(Answer)>& done) {
    ++serial_;
    attempt<Answer>(life, prepare, done);
  }

  // For `prepare`: earlier tries of this call can no longer overtake.
  void close_earlier_tries() { ++serial_; }

 private:
  template <class Answer>
  void attempt(const Life& life, const std::function<Try<Answer>()>& prepare,
               const std::function<void(Answer)>& done) {
    Try<Answer> work = prepare();
    const auto serve = [heard = heard_, serial = serial_, to = target_,
                        work = std::move(work)](Respond<Answer> respond) {
      if (serial >= (*heard)[to]) {
        (*heard)[to] = serial;
        work(to, std::move(respond));
      }
    };
    const auto hear = [this, alive = std::weak_ptr(life), prepare,
                       done](std::optional<Answer> answer) {
      if (answer) {
        done(*std::move(answer));
        return;
      }
      target_ = (target_ + 1) % kManagers;
      world_.after(kRetryPause, alive.lock(),
                   [=, this] { this->attempt<Answer>(alive.lock(), prepare, done); });
    };
    faults::call<Answer>(world_, life, host_, target_, serve, hear);
  }

  using Serials = std::array<std::int64_t, kManagers>;

  World& world_;
  Host host_;
  Host target_;
  std::int64_t serial_ = 0;
  std::shared_ptr<Serials> heard_ = std::make_shared<Serials>();
};

}  // namespace heddle::sim::faults
