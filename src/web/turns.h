#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <utility>

namespace heddle::web {

// Has callers take turns at the costly work of one thread: in each of its rounds, one task runs of
// each caller who has any. For that thread alone.
class Turns {
 public:
  using Task = std::move_only_function<void()>;

  // `in_next_round` runs a task once the thread has done all that is ready now.
  explicit Turns(std::function<void(Task)> in_next_round)
      : in_next_round_(std::move(in_next_round)) {}

  void add(const std::string& caller, Task task) {
    const auto [line, is_new] = lines_.try_emplace(caller);
    line->second.push_back(std::move(task));
    if (is_new) {
      await_turn(line);
    }
  }

 private:
  using Lines = std::map<std::string, std::deque<Task>>;

  void await_turn(Lines::iterator line) {
    in_next_round_([this, line] {
      std::deque<Task>& tasks = line->second;
      tasks.front()();
      tasks.pop_front();
      if (tasks.empty()) {
        lines_.erase(line);
      } else {
        await_turn(line);
      }
    });
  }

  std::function<void(Task)> in_next_round_;
  Lines lines_;
};

}  // namespace heddle::web
