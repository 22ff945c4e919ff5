#include "rpc/buffer_budget.h"

#include <algorithm>
#include <string_view>
#include <utility>

namespace heddle::rpc {

void BufferBudget::note(const Holder* holder, Holding holding, std::size_t limit) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = entries_.try_emplace(holder, Entry{.rank = ++last_rank_}).first->second;
  total_ = total_ - entry.holding.bytes + holding.bytes;
  const bool has_grown = holding.bytes > entry.holding.bytes;
  entry.holding = std::move(holding);
  if (entry.holding.bytes == 0) {
    entries_.erase(holder);
  } else if (has_grown && total_ > limit) {
    enforce(limit);
  }
}

void BufferBudget::enforce(std::size_t limit) {
  std::size_t largest = 0;
  absl::flat_hash_map<std::string_view, std::size_t> by_caller;
  for (const auto& [holder, entry] : entries_) {
    largest = std::max(largest, entry.holding.bytes);
    by_caller[entry.holding.caller] += entry.holding.bytes;
  }
  if (total_ - largest <= limit) {
    return;
  }
  const auto held = [](const auto& pair) { return pair.second; };
  const std::string heaviest(std::ranges::max_element(by_caller, {}, held)->first);
  for (const Holder* holder : oldest_first(heaviest)) {
    // Well below the limit, so that this pass is rare.
    if (total_ <= limit / 4 * 3) {
      break;
    }
    const Holding holding = std::move(entries_.extract(holder).mapped().holding);
    total_ -= holding.bytes;
    holding.mailbox->post([weak = holding.holder] {
      if (const auto alive = weak.lock()) {
        alive->shed();
      }
    });
  }
}

std::vector<const BufferBudget::Holder*> BufferBudget::oldest_first(
    const std::string& caller) const {
  std::vector<const Holder*> holders;
  for (const auto& [holder, entry] : entries_) {
    if (entry.holding.caller == caller) {
      holders.push_back(holder);
    }
  }
  std::ranges::sort(holders, {}, [this](const Holder* holder) { return entries_.at(holder).rank; });
  return holders;
}

}  // namespace heddle::rpc
