#pragma once

#include <absl/container/btree_set.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "model/ids.h"

namespace heddle::cluster {

// What nodes have said of an application's kept files, in bounded room.
class KeptFiles {
 public:
  static constexpr std::size_t kMostNodes = 1000;

  KeptFiles() = default;
  KeptFiles(std::vector<std::string> notes, bool has_more_notes, absl::btree_set<NodeId> nodes,
            bool may_be_anywhere);

  // Both tell whether that was news.
  bool hear(std::string_view note, bool has_failed);
  bool add_node(const NodeId& node);

  // The application's diagnostics, and after them the notes that they do not hold already.
  [[nodiscard]] std::string after(std::string diagnostics, const ApplicationId& id) const;

  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
  [[nodiscard]] bool has_more_notes() const { return has_more_notes_; }
  [[nodiscard]] const absl::btree_set<NodeId>& nodes() const { return nodes_; }
  [[nodiscard]] bool may_be_anywhere() const { return may_be_anywhere_; }

 private:
  std::vector<std::string> notes_;
  bool has_more_notes_ = false;
  absl::btree_set<NodeId> nodes_;
  bool may_be_anywhere_ = false;
};

}  // namespace heddle::cluster
