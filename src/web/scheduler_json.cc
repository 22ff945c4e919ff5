#include "web/scheduler_json.h"

#include <algorithm>

#include "web/queue_json.h"

namespace heddle::web {
namespace {

// Walks the tree depth first, one step for each call.
class QueueTreeWriter {
 public:
  explicit QueueTreeWriter(std::shared_ptr<const view::Snapshot> snapshot)
      : snapshot_(std::move(snapshot)) {}

  bool operator()(std::string& out) {
    if (open_.empty()) {
      out += R"({"scheduler":{"schedulerInfo":)";
      write_queue(view::Snapshot::kRoot, out);
    } else if (Parent& parent = open_.back(); parent.written < parent.children.size()) {
      out += parent.written == 0 ? "" : ",";
      write_queue(parent.children[parent.written++], out);
    } else {
      out += "]}}";
      open_.pop_back();
    }
    out += open_.empty() ? "}}" : "";
    return !open_.empty();
  }

 private:
  struct Parent {
    std::vector<std::size_t> children;
    std::size_t written = 0;
  };

  // Hadoop's order.
  [[nodiscard]] std::vector<std::size_t> leaves_first(const QueueSpec& parent) const {
    std::vector<std::size_t> children = parent.children;
    std::ranges::sort(children, {}, [this](std::size_t child) {
      return std::pair(!snapshot_->plan().queues[child].is_leaf(), child);
    });
    return children;
  }

  void write_queue(std::size_t index, std::string& out) {
    out += to_text(queue_json(*snapshot_, index));
    if (const QueueSpec& spec = snapshot_->plan().queues[index]; !spec.is_leaf()) {
      out.pop_back();  // the closing brace
      out += R"(,"queues":{"queue":[)";
      open_.push_back({leaves_first(spec)});
    }
  }

  std::shared_ptr<const view::Snapshot> snapshot_;
  std::vector<Parent> open_;
};

}  // namespace

Response scheduler_response(std::shared_ptr<const view::Snapshot> snapshot) {
  return {.more = QueueTreeWriter(std::move(snapshot))};
}

}  // namespace heddle::web
