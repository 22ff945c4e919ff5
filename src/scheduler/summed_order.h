#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "base/check.h"

namespace heddle::scheduler {

// Entries in the order of their unique keys, each with a summary that unites by `|=`. It finds the
// first entry of interest without passing the others one by one.
//
// This is a treap, in which each entry also holds the union of its subtree.
template <class Key, class Value, class Summary>
class SummedOrder {
 public:
  struct Entry {
    Key key;
    Value value;
    Summary summary;
  };

  void insert(Entry entry) {
    if (free_.empty()) {
      free_.push_back(static_cast<Link>(nodes_.size()));
      nodes_.emplace_back();
    }
    const Link added = free_.back();
    free_.pop_back();
    nodes_[added] = {.entry = std::move(entry), .weight = next_weight()};
    root_ = insert_below(root_, added);
  }

  void erase(const Key& key) { root_ = erase_below(root_, key); }

  [[nodiscard]] Summary total() const { return root_ == kNone ? Summary() : nodes_[root_].total; }
  [[nodiscard]] std::size_t size() const { return nodes_.size() - free_.size(); }

  // The first entry whose summary matches. A union must match exactly if one of its parts does.
  [[nodiscard]] const Entry* first(auto matches) const {
    Link link = root_;
    while (link != kNone) {
      const Node& node = nodes_[link];
      if (node.left != kNone && matches(nodes_[node.left].total)) {
        link = node.left;
      } else if (matches(node.entry.summary)) {
        return &node.entry;
      } else {
        link = node.right;
      }
    }
    return nullptr;
  }

  [[nodiscard]] Summary total_before(const Key& key) const {
    Summary result;
    for (Link link = root_; link != kNone;) {
      const Node& node = nodes_[link];
      if (node.entry.key < key) {
        add_subtree(result, node.left);
        result |= node.entry.summary;
        link = node.right;
      } else {
        link = node.left;
      }
    }
    return result;
  }

 private:
  using Link = std::int32_t;
  static constexpr Link kNone = -1;

  struct Node {
    Entry entry;
    Summary total;
    std::uint32_t weight = 0;
    Link left = kNone;
    Link right = kNone;
  };

  // Xorshift: the weights need only be unrelated to the keys, and the same in every run.
  std::uint32_t next_weight() {
    weight_ ^= weight_ << 13;
    weight_ ^= weight_ >> 17;
    weight_ ^= weight_ << 5;
    return weight_;
  }

  void add_subtree(Summary& sum, Link link) const {
    if (link != kNone) {
      sum |= nodes_[link].total;
    }
  }

  Link resummed(Link link) {
    Node& node = nodes_[link];
    node.total = node.entry.summary;
    add_subtree(node.total, node.left);
    add_subtree(node.total, node.right);
    return link;
  }

  Link insert_below(Link link, Link added) {
    Node& fresh = nodes_[added];
    if (link == kNone || fresh.weight > nodes_[link].weight) {
      split(link, fresh.entry.key, fresh.left, fresh.right);
      return resummed(added);
    }
    Node& node = nodes_[link];
    node.total |= fresh.entry.summary;
    Link& side = fresh.entry.key < node.entry.key ? node.left : node.right;
    side = insert_below(side, added);
    return link;
  }

  Link erase_below(Link link, const Key& key) {
    HEDDLE_CHECK(link != kNone);
    Node& node = nodes_[link];
    if (node.entry.key == key) {
      free_.push_back(link);
      return join(node.left, node.right);
    }
    Link& side = key < node.entry.key ? node.left : node.right;
    side = erase_below(side, key);
    return resummed(link);
  }

  void split(Link link, const Key& key, Link& before, Link& after) {
    if (link == kNone) {
      before = kNone;
      after = kNone;
      return;
    }
    Node& node = nodes_[link];
    if (node.entry.key < key) {
      split(node.right, key, node.right, after);
      before = resummed(link);
    } else {
      split(node.left, key, before, node.left);
      after = resummed(link);
    }
  }

  Link join(Link before, Link after) {
    if (before == kNone || after == kNone) {
      return before == kNone ? after : before;
    }
    if (nodes_[before].weight > nodes_[after].weight) {
      nodes_[before].right = join(nodes_[before].right, after);
      return resummed(before);
    }
    nodes_[after].left = join(before, nodes_[after].left);
    return resummed(after);
  }

  std::vector<Node> nodes_;
  std::vector<Link> free_;
  Link root_ = kNone;
  std::uint32_t weight_ = 0x9e3779b9;
};

}  // namespace heddle::scheduler
