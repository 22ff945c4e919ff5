#include "cluster/kept_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "model/keep_wish.h"

namespace heddle::cluster {
namespace {

// Containers that went well leave room for those that fail later.
constexpr std::size_t kMostNotesOfSuccess = 3;
constexpr std::size_t kMostNotes = 8;
constexpr std::size_t kMostNoteBytes = 2000;

}  // namespace

KeptFiles::KeptFiles(std::vector<std::string> notes, bool has_more_notes,
                     absl::btree_set<NodeId> nodes, bool may_be_anywhere)
    : notes_(std::move(notes)),
      has_more_notes_(has_more_notes),
      nodes_(std::move(nodes)),
      may_be_anywhere_(may_be_anywhere) {}

bool KeptFiles::hear(std::string_view note, bool has_failed) {
  std::string text = keep_tail(note, kMostNoteBytes);
  if (std::ranges::find(notes_, text) != notes_.end()) {
    return false;
  }
  if (notes_.size() >= (has_failed ? kMostNotes : kMostNotesOfSuccess)) {
    return !std::exchange(has_more_notes_, true);
  }
  notes_.push_back(std::move(text));
  return true;
}

bool KeptFiles::add_node(const NodeId& node) {
  if (may_be_anywhere_ || !nodes_.insert(node).second) {
    return false;
  }
  if (nodes_.size() > kMostNodes) {
    may_be_anywhere_ = true;
    nodes_.clear();
  }
  return true;
}

std::string KeptFiles::after(std::string diagnostics, const ApplicationId& id) const {
  for (const std::string& note : notes_) {
    if (!diagnostics.contains(note)) {
      diagnostics += (diagnostics.empty() ? "" : "\n") + note;
    }
  }
  if (has_more_notes_) {
    add_keep_note(diagnostics, fmt::format("There is more; to list what is kept: heddle files {}",
                                           to_string(id)));
  }
  return diagnostics;
}

}  // namespace heddle::cluster
