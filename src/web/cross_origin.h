#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "config/site.h"
#include "web/http.h"

namespace heddle::web {

// Which other sites' pages may read our replies. By default none may, and none may ever write.
class CrossOrigin {
 public:
  // Bad values become problems of `site`.
  static CrossOrigin read(config::Site& site, std::string_view prefix);

  // What to add to the response.
  [[nodiscard]] Fields headers_for(const Request& request) const;

 private:
  [[nodiscard]] bool admits(const std::string& origin) const;

  std::vector<std::function<bool(const std::string&)>> origins_;
  std::vector<std::string> methods_;
  std::vector<std::string> headers_;
  std::int64_t max_age_seconds_ = 0;
};

}  // namespace heddle::web
