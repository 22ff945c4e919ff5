#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "base/result.h"
#include "cli/http_client.h"
#include "cli/manager_client.h"
#include "model/ids.h"

namespace heddle::cli {

// One node's HTTP port.
class NodeClient : public HttpClient {
 public:
  NodeClient(NodeId id, std::string http_address, std::string user)
      : HttpClient("node " + to_string(id), std::move(http_address), std::move(user)),
        id_(std::move(id)) {}

  // The nodes that the manager believes to be up, in the order of their ids.
  static Result<std::vector<NodeClient>> all(ManagerClient& manager);

  [[nodiscard]] const NodeId& id() const { return id_; }

 private:
  NodeId id_;
};

// Calls `visit` with each number below `count`, on many threads, and waits for them all.
void in_parallel(std::size_t count, const std::function<void(std::size_t)>& visit);

}  // namespace heddle::cli
