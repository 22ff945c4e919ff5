#include "web/application_query.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace heddle::web {
namespace {

// A parameter with an empty value is as good as absent.
std::optional<std::string> given(const Fields& query, std::string_view name) {
  auto value = query.first(name);
  return value == "" ? std::nullopt : value;
}

Result<std::int64_t> number_in(const Fields& query, std::string_view name, std::int64_t least,
                               std::int64_t fallback) {
  const auto text = given(query, name);
  const auto number = text ? parse_number<std::int64_t>(trim(*text)) : fallback;
  if (!number || *number < least) {
    return fail("{} must be a whole number, {} or more", name, least);
  }
  return *number;
}

Result<view::TimeRange> range_in(const Fields& query, const std::string& stem) {
  const std::int64_t begin = HEDDLE_TRY(number_in(query, stem + "Begin", 0, 0));
  const std::int64_t end =
      HEDDLE_TRY(number_in(query, stem + "End", 0, epoch_ms(Timestamp::max())));
  if (begin > end) {
    return fail("{0}End must not be before {0}Begin", stem);
  }
  return view::TimeRange{from_epoch_ms(begin), from_epoch_ms(end)};
}

}  // namespace

std::vector<std::string> listed_in(const Fields& query, std::string_view name) {
  std::vector<std::string> items;
  for (const std::string& value : query.all(name)) {
    std::ranges::move(split_list(value), std::back_inserter(items));
  }
  return items;
}

Result<std::vector<ApplicationState>> states_in(const Fields& query) {
  std::vector<ApplicationState> states;
  for (const char* parameter : {"state", "states"}) {
    for (const std::string& name : listed_in(query, parameter)) {
      const auto state = parse_application_state(name);
      if (!state) {
        return fail(
            "Invalid application-state {} specified. It should be one of [NEW, NEW_SAVING, "
            "SUBMITTED, ACCEPTED, RUNNING, FINISHED, FAILED, KILLED]",
            name);
      }
      states.push_back(*state);
    }
  }
  return states;
}

Result<view::ApplicationFilter> application_filter(const Fields& query,
                                                   const view::Snapshot& snapshot) {
  view::ApplicationFilter filter;
  filter.states = HEDDLE_TRY(states_in(query));
  filter.started = HEDDLE_TRY(range_in(query, "startedTime"));
  filter.finished = HEDDLE_TRY(range_in(query, "finishedTime"));
  filter.limit = HEDDLE_TRY(number_in(query, "limit", 1, std::numeric_limits<std::int64_t>::max()));
  filter.types = listed_in(query, "applicationTypes");
  filter.tags = listed_in(query, "applicationTags");
  filter.name = given(query, "name");
  if (const auto user = given(query, "user")) {
    filter.users = {*user};
  }
  if (const auto queue = given(query, "queue")) {
    if (!snapshot.find_queue(*queue)) {
      return fail("Unknown queue: {}", *queue);
    }
    filter.queues = {*queue};
  }
  if (const auto status = given(query, "finalStatus")) {
    filter.final_status = parse_final_status(*status);
    if (!filter.final_status) {
      return fail("finalStatus must be UNDEFINED, SUCCEEDED, FAILED, KILLED or ENDED");
    }
  }
  return filter;
}

Result<std::vector<std::string>> deselected_fields(const Fields& query) {
  constexpr std::array kOptional{"resourceRequests", "timeouts", "appNodeLabelExpression",
                                 "amNodeLabelExpression", "resourceInfo"};
  std::vector<std::string> fields;
  for (const std::string& name : listed_in(query, "deSelects")) {
    const auto* field = std::ranges::find(kOptional, to_lower(name), to_lower);
    if (field == kOptional.end()) {
      return fail("deSelects cannot leave out \"{}\"", name);
    }
    fields.emplace_back(*field);
  }
  return fields;
}

}  // namespace heddle::web
