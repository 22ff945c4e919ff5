#include "manager/ask_owner.h"

#include <condition_variable>
#include <memory>
#include <mutex>

namespace heddle::manager {

Applied tell_owner(Owner& owner, const std::function<Result<>(cluster::Cluster&)>& change) {
  struct Ending {
    std::mutex mutex;
    std::condition_variable_any has_come;
    std::optional<Outcome<>> stored;
  };
  const auto ending = std::make_shared<Ending>();
  std::promise<Result<>> made;
  std::future<Result<>> verdict = made.get_future();
  owner.post(Call{[&change, made = std::move(made)](cluster::Cluster& cluster) mutable {
                    made.set_value(change(cluster));
                    return Outcome<>();
                  },
                  [ending](Outcome<> stored) {
                    const std::scoped_lock lock(ending->mutex);
                    ending->stored = std::move(stored);
                    ending->has_come.notify_one();
                  }});
  HEDDLE_TRY(verdict.get());

  std::unique_lock lock(ending->mutex);
  ending->has_come.wait(lock, owner.stopping(), [&] { return ending->stored.has_value(); });
  return Applied(std::in_place, ending->stored.value_or(refuse(
                                    FaultKind::kRefused,
                                    "The manager is stopping, and may not have stored this")));
}

}  // namespace heddle::manager
