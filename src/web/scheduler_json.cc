#include "web/scheduler_json.h"

#include <algorithm>

#include "web/document.h"
#include "web/queue_json.h"

namespace heddle::web {
namespace {

// Walks the tree depth first, one step for each call.
class QueueTreeWriter {
 public:
  explicit QueueTreeWriter(std::shared_ptr<const view::Snapshot> snapshot)
      : snapshot_(std::move(snapshot)) {}

  void operator()(DocumentWriter& writer) {
    if (open_.empty()) {
      writer.open("scheduler");
      write_queue("schedulerInfo", view::Snapshot::kRoot, writer);
    } else if (Parent& parent = open_.back(); parent.written < parent.children.size()) {
      write_queue("queue", parent.children[parent.written++], writer);
    } else {
      writer.close();  // the list
      writer.close();  // "queues"
      writer.close();  // the parent
      open_.pop_back();
    }
    if (open_.empty()) {
      writer.close();
    }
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

  void write_queue(const std::string& name, std::size_t index, DocumentWriter& writer) {
    Json fields = queue_json(*snapshot_, index);
    const std::string type = fields.value("type", "");
    fields.erase("type");
    writer.open(name, fields, type);
    if (const QueueSpec& spec = snapshot_->plan().queues[index]; spec.is_leaf()) {
      writer.close();
    } else {
      writer.open("queues");
      writer.open_list("queue");
      open_.push_back({leaves_first(spec)});
    }
  }

  std::shared_ptr<const view::Snapshot> snapshot_;
  std::vector<Parent> open_;
};

}  // namespace

Response scheduler_response(std::shared_ptr<const view::Snapshot> snapshot) {
  return streamed_document(QueueTreeWriter(std::move(snapshot)));
}

}  // namespace heddle::web
