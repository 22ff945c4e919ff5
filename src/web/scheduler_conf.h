#pragma once

#include <cstdint>
#include <functional>

#include "access/audit.h"
#include "config/queue_edits.h"
#include "model/fault.h"
#include "web/routes.h"

namespace heddle::web {

// What stands behind /ws/v1/cluster/scheduler-conf. Each checks the actor's rights, and may block.
struct SchedulerConf {
  using Actor = access::Actor;

  std::function<Outcome<config::Site::Pairs>(const Actor&)> settings;
  std::function<Outcome<std::int64_t>(const Actor&)> version;
  std::function<Outcome<config::Site::Pairs>(const Actor&, const config::QueueChange&)> validate;
  std::function<Outcome<>(const Actor&, const config::QueueChange&)> change;
  std::function<Outcome<>(const Actor&)> format;
};

void add_scheduler_conf_api(Routes& routes, const SchedulerConf& conf);

}  // namespace heddle::web
