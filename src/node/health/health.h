#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "base/time.h"

namespace heddle::node {

struct HealthReport {
  bool is_healthy = true;
  std::string text;
  Timestamp checked;
};

// What the node's checks have last found. Any thread may call it.
class Health {
 public:
  struct Finding {
    bool is_healthy = true;
    std::string text;  // a healthy node may have something to say, too

    bool operator==(const Finding&) const = default;
  };

  // `changed` is called by the thread that notes something new.
  explicit Health(std::function<void()> changed);

  void note(const std::string& check, Finding finding);
  [[nodiscard]] HealthReport report() const;

 private:
  std::function<void()> changed_;
  mutable std::mutex mutex_;
  std::map<std::string, Finding> findings_;
  Timestamp checked_;
};

}  // namespace heddle::node
