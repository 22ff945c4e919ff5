#pragma once

#include <array>
#include <cstdint>
#include <string>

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

  static Capacity share(Ratio ratio) {
    Capacity capacity{.text = to_percent_string(ratio)};
    capacity.quotas.fill({.ratio = ratio});
    return capacity;
  }

  bool operator==(const Capacity&) const = default;
};

}  // namespace heddle
