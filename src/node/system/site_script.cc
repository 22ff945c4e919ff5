#include "node/system/site_script.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"

namespace heddle::node {

void SiteScript::run(Done done) {
  constexpr Duration kNoTimeout = std::chrono::years(1);
  const Duration time =
      call_.timeout > Duration(0) ? std::min(call_.timeout, kNoTimeout) : kNoTimeout;
  auto work = [this, time]() -> Result<Run> {
    Result<Run> outcome = config::run_site_program(call_.command, call_.environment,
                                                   {time, kMostOutputBytes}, stop_.get_token());
    if (!outcome) {
      return fail("{}: {}", program(), outcome.error().message);
    }
    if (const std::string_view complaints = trim(outcome->complaints); !complaints.empty()) {
      log::folded(log::Level::kInfo, "{} says: {}", program(), complaints);
    }
    return outcome;
  };
  thread_.run(work, owner_, std::move(done));
}

}  // namespace heddle::node
