#pragma once

#include <string>
#include <vector>

#include "node/keep/wishes.h"
#include "node/service/trust.h"
#include "rpc/client.h"

namespace heddle::node {

// Hadoop's manager takes no tags to a node, so the node reads them in the application's report.
class TagReader {
 public:
  TagReader(Executor& owner, rpc::Network& network, const Trust& trust,
            const std::vector<HostPort>& managers, std::string user);

  // Under a manager that puts them in its tokens, it finds none, and at once.
  void find(const ApplicationId& id, Wishes::TagsFound done);

 private:
  void ask(const ApplicationId& id, bool may_try_again, Wishes::TagsFound done);

  Executor& owner_;
  const Trust& trust_;
  rpc::Client client_;
};

}  // namespace heddle::node
