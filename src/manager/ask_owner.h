#pragma once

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

}  // namespace heddle::manager
