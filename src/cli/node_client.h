#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "cli/manager_client.h"
#include "model/ids.h"

namespace heddle::cli {

struct NodeFailure : Error {
  static constexpr long kNoAnswer = 0;  // the node was not reached, or its answer broke off
  static constexpr long kLocal = -1;    // the caller's own failure

  NodeFailure(Error error, long http_status = kLocal)
      : Error(std::move(error)), status(http_status) {}

  // The node has no such thing, and may have pointed to a log server.
  [[nodiscard]] bool is_absent() const { return status == 404 || status == 307; }

  long status;
};

template <class T = void>
using NodeResult = Result<T, NodeFailure>;

// One node's HTTP port, as a user. Any thread may call it, and it blocks. It uses no proxy, follows
// no redirection and retries nothing. A `target` is a path and perhaps a query, already encoded.
class NodeClient {
 public:
  using Sink = std::function<Result<>(std::string_view)>;

  NodeClient(NodeId id, std::string http_address, std::string user)
      : id_(std::move(id)), http_address_(std::move(http_address)), user_(std::move(user)) {}

  // The nodes that the manager believes to be up, in the order of their ids.
  static Result<std::vector<NodeClient>> all(ManagerClient& manager);

  [[nodiscard]] const NodeId& id() const { return id_; }

  // Hands over the body as it comes. Any status but 200 is a failure, with the node's message.
  [[nodiscard]] NodeResult<> stream(std::string_view target, const Sink& sink) const;

  // For answers that fit in memory.
  [[nodiscard]] NodeResult<std::string> get(std::string_view target) const;
  [[nodiscard]] NodeResult<std::string> put(std::string_view target) const;

 private:
  [[nodiscard]] NodeResult<std::string> whole(const char* method, std::string_view target) const;
  [[nodiscard]] NodeResult<> call(const char* method, std::string_view target,
                                  const Sink& sink) const;

  NodeId id_;
  std::string http_address_;
  std::string user_;
};

// Calls `visit` with each number below `count`, on many threads, and waits for them all.
void in_parallel(std::size_t count, const std::function<void(std::size_t)>& visit);

}  // namespace heddle::cli
