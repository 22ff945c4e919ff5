#pragma once

#include <functional>
#include <string>

#include "advice/forecast.h"
#include "advice/why.h"
#include "base/workers.h"
#include "manager/acts.h"
#include "web/routes.h"

namespace heddle::manager {

// Answers `why` and `plan` on a thread of its own, one question at a time, from a copy of the
// cluster. Users take turns. One who has too many questions waiting loses the next, with its
// `done`.
class Adviser {
 public:
  explicit Adviser(const Context& context) : context_(context) {}

  void why(advice::Question question, Done<advice::Answer> done);

  // May block on a look-up of the actor's groups.
  void plan(const Actor& actor, std::string proposal_json, Done<advice::Forecast> done);

  // What `heddle check --json` would say of the manager's folder and edits, at the cluster's size.
  void check(const std::string& caller, Done<std::string> done);

  // Before the owner stops.
  void stop();

 private:
  cluster::Cluster copy_cluster();
  void with_copy(Duration budget, const std::function<void(const advice::Live&)>& use);

  const Context& context_;
  Instant next_copy_;
  std::stop_source stopping_;
  Workers worker_{"adviser", {.waiting_for_each_caller = 32}};
};

// The calls of the client protocol, and the resources under /ws/v1/heddle.
void add_advice_calls(rpc::Service& service, const Context& context, Adviser& adviser);
void add_advice_routes(web::Routes& routes, const Context& context, Adviser& adviser);

}  // namespace heddle::manager
