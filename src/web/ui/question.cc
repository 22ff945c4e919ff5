#include "web/ui/question.h"

#include "base/text.h"

namespace heddle::web::ui {

Json Question::amounts(const Resources& resources) const {
  const ResourceTypes& types = snapshot->plan().resource_types;
  Json json;
  for (std::size_t type = 0; type < types.size(); ++type) {
    json[types[type].name] = resources[type];
  }
  return json;
}

std::unexpected<Response> refuse(Status status, std::string_view message) {
  return std::unexpected(error_response(status, message));
}

Search::Search(const Question& question)
    : words_(split_list(to_lower(question.parameter("q")), ' ')) {}

bool Search::matches(std::string_view text) const {
  const std::string lower = to_lower(text);
  return std::ranges::all_of(words_,
                             [&lower](const std::string& word) { return lower.contains(word); });
}

}  // namespace heddle::web::ui
