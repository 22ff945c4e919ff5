#include "cli/job/tasks.h"

#include <fmt/core.h>

#include "base/text.h"
#include "model/keep_wish.h"

namespace heddle::cli {

float Tasks::progress() const {
  const auto ended = count_ - unassigned() - static_cast<int>(running_.size());
  return static_cast<float>(ended) / static_cast<float>(count_);
}

std::optional<int> Tasks::assign(const ContainerId& container, const NodeId& node) {
  if (unassigned() == 0) {
    return std::nullopt;
  }
  if (taken_back_.empty()) {
    running_[container] = {assigned_++, node};
  } else {
    running_[container] = {taken_back_.back(), node};
    taken_back_.pop_back();
  }
  return running_[container].index;
}

void Tasks::take_back(const ContainerId& container) {
  if (const auto task = running_.extract(container)) {
    taken_back_.push_back(task.mapped().index);
  }
}

std::vector<ContainerId> Tasks::running_on(const NodeId& node) const {
  std::vector<ContainerId> containers;
  for (const auto& [container, task] : running_) {
    if (task.node == node) {
      containers.push_back(container);
    }
  }
  return containers;
}

std::optional<wire::Event> Tasks::end(const ContainerId& container, int status,
                                      const std::string& cause) {
  const auto task = running_.extract(container);
  if (!task) {
    return std::nullopt;
  }
  const int index = task.mapped().index;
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
