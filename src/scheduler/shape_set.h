#pragma once

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace heddle::scheduler {

// A shape is a container size that someone is waiting for. ShapeTable numbers them from zero.
using ShapeId = std::uint32_t;

// A set of shapes, one bit each. Most clusters never need more than the first word.
class ShapeSet {
 public:
  static constexpr ShapeId kWordBits = 64;

  static ShapeSet of(ShapeId shape) {
    ShapeSet set;
    set.insert(shape);
    return set;
  }

  void insert(ShapeId shape) {
    const std::size_t index = shape / kWordBits;
    rest_.resize(std::max(rest_.size(), index));
    (index == 0 ? first_ : rest_[index - 1]) |= bit(shape);
  }

  [[nodiscard]] bool contains(ShapeId shape) const {
    const std::size_t index = shape / kWordBits;
    return ((index == 0 ? first_ : rest_word(index - 1)) & bit(shape)) != 0;
  }

  [[nodiscard]] bool empty() const { return first_ == 0 && rest_.empty(); }

  [[nodiscard]] bool meets(const ShapeSet& other) const {
    std::uint64_t common = first_ & other.first_;
    for (std::size_t index = 0; index < rest_.size(); ++index) {
      common |= rest_[index] & other.rest_word(index);
    }
    return common != 0;
  }

  ShapeSet& operator|=(const ShapeSet& other) {
    first_ |= other.first_;
    if (!other.rest_.empty()) {
      rest_.resize(std::max(rest_.size(), other.rest_.size()));
      combine_rest(other, [](auto ours, auto theirs) { return ours | theirs; });
    }
    return *this;
  }

  ShapeSet& operator&=(const ShapeSet& other) {
    first_ &= other.first_;
    combine_rest(other, [](auto ours, auto theirs) { return ours & theirs; });
    return *this;
  }

  ShapeSet& operator-=(const ShapeSet& other) {
    first_ &= ~other.first_;
    combine_rest(other, [](auto ours, auto theirs) { return ours & ~theirs; });
    return *this;
  }

  friend ShapeSet operator&(ShapeSet left, const ShapeSet& right) { return left &= right; }
  friend ShapeSet operator-(ShapeSet left, const ShapeSet& right) { return left -= right; }

  bool operator==(const ShapeSet&) const = default;

 private:
  static std::uint64_t bit(ShapeId shape) { return std::uint64_t{1} << (shape % kWordBits); }

  [[nodiscard]] std::uint64_t rest_word(std::size_t index) const {
    return index < rest_.size() ? rest_[index] : 0;
  }

  void combine_rest(const ShapeSet& other, auto combine) {
    for (std::size_t index = 0; index < rest_.size(); ++index) {
      rest_[index] = combine(rest_[index], other.rest_word(index));
    }
    while (!rest_.empty() && rest_.back() == 0) {
      rest_.pop_back();
    }
  }

  std::uint64_t first_ = 0;
  absl::InlinedVector<std::uint64_t, 2> rest_;  // never ends in a zero
};

}  // namespace heddle::scheduler
