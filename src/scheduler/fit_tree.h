#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "scheduler/shape_set.h"

namespace heddle::scheduler {

// For each position, the shapes that fit there; and above them, their unions. Finding a position
// for a shape and changing a position both take logarithmic time, however fragmented the room is.
class FitTree {
 public:
  void set(std::size_t position, const ShapeSet& fits);

  // The shapes that fit at some position.
  [[nodiscard]] const ShapeSet& anywhere() const { return levels_.back().front(); }

  // The first position that fits one of the shapes and is not before `start`.
  [[nodiscard]] std::optional<std::size_t> next(const ShapeSet& shapes, std::size_t start) const;

 private:
  static constexpr std::size_t kFanOut = 8;

  void grow(std::size_t positions);
  [[nodiscard]] ShapeSet union_below(std::size_t level, std::size_t index) const;

  std::vector<std::vector<ShapeSet>> levels_{{ShapeSet()}};  // the positions first, the top last
};

}  // namespace heddle::scheduler
