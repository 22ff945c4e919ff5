#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "model/ratio.h"
#include "model/resources.h"

namespace heddle {

// How much of one resource a capacity, or a maximum capacity, stands for.
struct Quota {
  enum class Form {
    kShare,         // `ratio` of the parent's guarantee, or maximum
    kWeight,        // `ratio` against the siblings' weights
    kAmount,        // `amount`
    kClusterShare,  // `ratio` of the whole partition
  };

  Form form = Form::kShare;
  Ratio ratio;
  std::int64_t amount = 0;

  bool operator==(const Quota&) const = default;
};

struct Capacity {
  std::array<Quota, kMaxResourceTypes> quotas{};
  std::string text;  // for messages

  // A maximum whose author gave a figure for vcores. It binds even where vcores are not counted.
  bool binds_vcores = false;

  static Capacity uniform(Quota quota, std::string text = "") {
    Capacity capacity{.text = std::move(text)};
    capacity.quotas.fill(quota);
    return capacity;
  }

  static Capacity share(Ratio ratio) { return uniform({.ratio = ratio}, to_percent_string(ratio)); }

  static Capacity weight(Ratio ratio) {
    return uniform({.form = Quota::Form::kWeight, .ratio = ratio}, to_string(ratio) + "w");
  }

  [[nodiscard]] bool has(Quota::Form form) const {
    return std::ranges::count(quotas, form, &Quota::form) > 0;
  }

  [[nodiscard]] bool is_all(Quota::Form form) const {
    return std::ranges::count(quotas, form, &Quota::form) == std::ssize(quotas);
  }

  // The share or weight, if it is the same for every resource.
  [[nodiscard]] std::optional<Ratio> ratio_as(Quota::Form form) const {
    const Quota first{.form = form, .ratio = quotas.front().ratio};
    return std::ranges::count(quotas, first) == std::ssize(quotas) ? std::optional(first.ratio)
                                                                   : std::nullopt;
  }

  bool operator==(const Capacity&) const = default;
};

}  // namespace heddle
