#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/result.h"
#include "store/zookeeper/settings.h"

namespace heddle::store {

struct Znode {
  std::string data;
  std::int32_t version = 0;
  std::int64_t birth = 0;  // differs from that of any other znode that has had its path
};

// One part of a transaction.
struct Step {
  enum class Kind { kCheck, kCreate, kCreateEphemeral, kSet, kRemove };

  Kind kind = Kind::kCheck;
  std::string path;
  std::string data{};
  std::int32_t version = -1;  // that it must have; -1 for any
};

struct ZooKeeperFailure {
  enum class Kind {
    kNoAnswer,  // a write may have been made, and the session may go on
    kNoNode,
    kExists,
    kBadVersion,
    kSessionOver,
    kRefused,  // for any other cause, such as the access list
  };

  Kind kind = Kind::kRefused;
  std::string message;

  operator Error() const { return {message}; }
};

template <class T = void>
using ZooKeeperResult = Result<T, ZooKeeperFailure>;

// A session with ZooKeeper, whose ephemeral znodes go with it. Any thread may use it. Each method
// blocks, for at most about the timeout, and retries nothing.
class Session {
 public:
  static Result<std::shared_ptr<Session>> open(const ZooKeeperSettings& settings,
                                               const std::stop_token& stop);
  virtual ~Session() = default;

  [[nodiscard]] virtual const ZooKeeperSettings& settings() const = 0;

  // As the server has set it, within bounds of its own.
  [[nodiscard]] virtual Duration timeout() const = 0;

  // In order, and in one round trip. One that is not there is empty.
  virtual ZooKeeperResult<std::vector<std::optional<Znode>>> read(
      const std::vector<std::string>& paths) = 0;

  virtual ZooKeeperResult<std::vector<std::string>> children(const std::string& path) = 0;

  // All or none. What is created has the settings' access list.
  virtual ZooKeeperResult<> transact(const std::vector<Step>& steps) = 0;

  // Gives an existing znode that access list.
  virtual ZooKeeperResult<> protect(const std::string& path) = 0;
};

// Creates what is missing of the path.
ZooKeeperResult<> make_path(Session& session, const std::string& path);

// With all that is below it.
ZooKeeperResult<> remove_tree(Session& session, const std::string& path);

}  // namespace heddle::store
