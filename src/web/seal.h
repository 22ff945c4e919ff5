#pragma once

#include <string>
#include <string_view>

#include "base/random.h"

namespace heddle::web {

// Signs text with a secret that is new for each run of the daemon.
class Seal {
 public:
  [[nodiscard]] std::string of(std::string_view text) const;  // in Base64
  [[nodiscard]] bool fits(std::string_view text, std::string_view given) const;

 private:
  std::string secret_ = random_bytes(32);
};

}  // namespace heddle::web
