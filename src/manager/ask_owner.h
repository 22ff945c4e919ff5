#pragma once

#include <functional>
#include <future>
#include <type_traits>
#include <utility>

#include "manager/owner.h"

namespace heddle::manager {

// Blocks until the owner has done the work.
template <class Work>
auto ask_owner(Owner& owner, Work work) {
  std::packaged_task<std::invoke_result_t<Work, cluster::Cluster&>(cluster::Cluster&)> task(
      std::move(work));
  auto answer = task.get_future();
  owner.post(std::move(task));
  return answer.get();
}

// An error means that nothing has changed. Else the change is in force, and this says whether it is
// stored too.
using Applied = Result<Outcome<>>;

// Blocks until the owner has made a change, and until that is stored or cannot be.
Applied tell_owner(Owner& owner, const std::function<Result<>(cluster::Cluster&)>& change);

}  // namespace heddle::manager
