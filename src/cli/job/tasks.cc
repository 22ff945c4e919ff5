#include "cli/job/tasks.h"

#include <fmt/core.h>

#include "base/text.h"
#include "model/keep_wish.h"

namespace heddle::cli {

float Tasks::progress() const {
  const auto ended = assigned_ - static_cast<int>(running_.size());
  return static_cast<float>(ended) / static_cast<float>(count_);
}

std::optional<int> Tasks::assign(const ContainerId& container) {
  if (unassigned() == 0) {
    return std::nullopt;
  }
  running_[container] = assigned_;
  return assigned_++;
}

std::optional<wire::Event> Tasks::end(const ContainerId& container, int status,
                                      const std::string& cause) {
  const auto task = running_.extract(container);
  if (!task) {
    return std::nullopt;
  }
  const int index = task.mapped();
  const bool is_own_code = status >= 0 && status <= 255;
  wire::Event event;
  event.set_kind(wire::Event::TASK_ENDED);
  event.set_index(index);
  event.set_exit_code(is_own_code ? status : 1);
  if (status != 0) {
    event.set_text(is_own_code ? fmt::format("task {} exited with code {}", index, status)
                               : fmt::format("task {} failed in {}: {}", index,
                                             to_string(container), keep_tail(trim(cause), 2000)));
    ++failures_;
    if (!first_failure_ || index < first_failure_->index()) {
      first_failure_ = event;
    }
  }
  if (const std::string_view note = keep_note_in(cause); is_own_code && !note.empty()) {
    event.set_text(fmt::format("{}{}{}", event.text(), status != 0 ? "\n" : "", note));
  }
  return event;
}

int Tasks::exit_code() const { return first_failure_ ? first_failure_->exit_code() : 0; }

std::string Tasks::summary() const {
  if (!first_failure_) {
    return "";
  }
  return fmt::format("{} of {} tasks failed; {}", failures_, count_, first_failure_->text());
}

}  // namespace heddle::cli
