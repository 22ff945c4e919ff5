#pragma once

#include <list>
#include <string>

#include "config/site.h"
#include "node/health/health.h"
#include "node/system/site_script.h"

namespace heddle::node {

// What a run of a health script means. As in YARN, a script that exits with an error is taken to
// be broken itself, lest one slip in it disable every node.
Health::Finding finding_of(const Result<SiteScript::Run>& run);

// Runs the site's health scripts, each at its own interval, on the executor.
class HealthScripts {
 public:
  // Bad settings become problems of `site`. The executor must stop before this is destroyed.
  HealthScripts(config::Site& site, Executor& executor, Health& health);

  // On the executor's thread.
  void start();

 private:
  struct Check {
    std::string name;
    Duration interval;
    SiteScript script;

    Check(std::string its_name, Duration its_interval, Executor& executor, SiteScript::Call call)
        : name(std::move(its_name)), interval(its_interval), script(executor, std::move(call)) {}
  };

  void run(Check& check);

  Executor& executor_;
  Health& health_;
  bool must_pass_first_;
  std::list<Check> checks_;
};

}  // namespace heddle::node
