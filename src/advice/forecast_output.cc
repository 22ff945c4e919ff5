// A Forecast for programs. `heddle plan` makes its text from this.

#include "advice/forecast.h"
#include "check/json.h"

namespace heddle::advice {
namespace {

using check::Json;

struct ForecastWriter {
  const ResourceTypes& types;

  Json operator()(const std::optional<Bounds>& bounds) const {
    if (!bounds) {
      return nullptr;
    }
    return {{"guarantee", check::amounts_json(types, bounds->guarantee)},
            {"maximum", check::amounts_json(types, bounds->maximum)}};
  }

  Json operator()(const QueueChange& queue) const {
    return {{"path", queue.path},
            {"partition", queue.label},
            {"changed", queue.before != queue.after},
            {"before", (*this)(queue.before)},
            {"after", (*this)(queue.after)}};
  }

  Json operator()(const Start& start) const {
    return {{"application", to_string(start.application)},
            {"name", start.name},
            {"user", start.user},
            {"queue", start.queue},
            {"master", start.is_master},
            {"containers", start.containers},
            {"anyway", start.is_anyway}};
  }

  Json operator()(const Victim& victim) const {
    const cluster::ContainerInfo& container = victim.container;
    return {{"container", to_string(container.id)},
            {"application", to_string(container.id.attempt.application)},
            {"queue", victim.queue},
            {"node", container.node->rpc_address},
            {"size", check::amounts_json(types, container.size)},
            {"forQueue", check::text_or_null(victim.for_queue)},
            {"master", victim.is_master},
            {"anyway", victim.is_anyway}};
  }

  Json operator()(const Stranded& stranded) const {
    return {{"queue", stranded.queue},
            {"application", stranded.application ? Json(to_string(*stranded.application)) : Json()},
            {"text", stranded.text}};
  }
};

}  // namespace

std::string to_json(const Forecast& forecast) {
  const ForecastWriter write{forecast.types};
  return check::indented({{"errors", check::array_of(forecast.errors, check::problem_json)},
                          {"warnings", check::array_of(forecast.warnings, check::problem_json)},
                          {"countsOnlyMemory", forecast.counts_only_memory},
                          {"queues", check::array_of(forecast.queues, write)},
                          {"starts", check::array_of(forecast.starts, write)},
                          {"preempted", check::array_of(forecast.victims, write)},
                          {"stranded", check::array_of(forecast.stranded, write)},
                          {"ranOutOfTime", forecast.ran_out_of_time}});
}

}  // namespace heddle::advice
