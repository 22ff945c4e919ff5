#include "scheduler/fit_tree.h"

#include <algorithm>
#include <utility>

namespace heddle::scheduler {

void FitTree::set(std::size_t position, const ShapeSet& fits) {
  if (position >= levels_.front().size()) {
    grow(position + 1);
  }
  ShapeSet value = fits;
  for (std::size_t level = 0; levels_[level][position] != value; ++level) {
    levels_[level][position] = value;
    if (level + 1 == levels_.size()) {
      return;
    }
    position /= kFanOut;
    value = union_below(level + 1, position);
  }
}

void FitTree::grow(std::size_t positions) {
  levels_.front().resize(positions);
  for (std::size_t level = 1; levels_[level - 1].size() > 1; ++level) {
    if (level == levels_.size()) {
      levels_.push_back({levels_.back().front()});
    }
    levels_[level].resize((levels_[level - 1].size() + kFanOut - 1) / kFanOut);
  }
}

ShapeSet FitTree::union_below(std::size_t level, std::size_t index) const {
  const std::vector<ShapeSet>& below = levels_[level - 1];
  const std::size_t end = std::min(below.size(), (index + 1) * kFanOut);
  ShapeSet result;
  for (std::size_t child = index * kFanOut; child < end; ++child) {
    result |= below[child];
  }
  return result;
}

std::optional<std::size_t> FitTree::next(const ShapeSet& shapes, std::size_t start) const {
  std::size_t level = 0;
  std::size_t index = start;
  while (index < levels_[level].size()) {
    if (!levels_[level][index].meets(shapes)) {
      ++index;
      if (index % kFanOut == 0) {
        index /= kFanOut;
        ++level;
      }
    } else if (level > 0) {
      index *= kFanOut;
      --level;
    } else {
      return index;
    }
  }
  return std::nullopt;
}

}  // namespace heddle::scheduler
