#include "cluster/kept_files.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "model/keep_wish.h"

namespace heddle::cluster {
namespace {

// Containers that went well leave room for those that fail later.
constexpr std::size_t kMostNotesOfSuccess = 3;
constexpr std::size_t kMostNotes = 8;
constexpr std::size_t kMostNoteBytes = 2000;

}  // namespace

void KeptFiles::hear(std::string_view note, bool has_failed) {
  std::string text = keep_tail(note, kMostNoteBytes);
  if (std::ranges::find(notes_, text) != notes_.end()) {
    return;
  }
  if (notes_.size() < (has_failed ? kMostNotes : kMostNotesOfSuccess)) {
    notes_.push_back(std::move(text));
  } else {
    has_more_notes_ = true;
  }
}

void KeptFiles::add_node(const NodeId& node) {
  if (!may_be_anywhere_ && nodes_.insert(node).second && nodes_.size() > kMostNodes) {
    may_be_anywhere_ = true;
    nodes_.clear();
  }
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
