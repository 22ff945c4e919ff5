#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "web/seal.h"

namespace heddle::web {

// Makes and checks the hadoop.auth cookie. Its secret is new for each run of the daemon.
class CookieSigner {
 public:
  // The value of a Set-Cookie header.
  [[nodiscard]] std::string issue(const std::string& user, Timestamp expiry) const;

  // The user in a Cookie header, if we signed it and it has not expired.
  [[nodiscard]] std::optional<std::string> user_in(std::string_view header, Timestamp now) const;

 private:
  [[nodiscard]] std::optional<std::string> verify(std::string_view token, Timestamp now) const;

  Seal seal_;
};

}  // namespace heddle::web
