#include "check/speller.h"

#include <algorithm>
#include <span>

#include "base/text.h"

namespace heddle::check {
namespace {

constexpr std::size_t kMostEdits = 2;
constexpr std::size_t kTooFar = kMostEdits + 1;
constexpr std::size_t kLettersForEachEdit = 3;
constexpr std::size_t kLongestWord = 512;

std::string fold(std::string_view name) {
  std::string folded = to_lower(name);
  std::ranges::replace_if(folded, [](char each) { return each == '-' || each == '_'; }, '.');
  return folded;
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// Numbers are never corrected. That also keeps the search out of a thousand numbered queues.
std::size_t cost_of_gap(char letter) { return is_digit(letter) ? kTooFar : 1; }

std::size_t cost_of_change(char from, char to) {
  return from == to ? 0 : std::max(cost_of_gap(from), cost_of_gap(to));
}

// The length of the dotted parts of `name` that differ from those of `other`.
std::size_t differing_length(const std::string& name, const std::string& other) {
  const std::vector<std::string> others = split_list(other, '.');
  std::size_t length = 0;
  for (const std::string& part : split_list(name, '.')) {
    length += std::ranges::count(others, part) == 0 ? part.size() : 0;
  }
  return length;
}

bool is_slip(const std::string& word, const std::string& name, std::size_t edits) {
  const std::size_t length = std::max(differing_length(word, name), differing_length(name, word));
  return length == 0 || length >= edits * kLettersForEachEdit;
}

}  // namespace

// Walks the sorted names as a trie, with one row of the table of edit distances for each letter.
class Speller::Search {
 public:
  explicit Search(std::string_view word)
      : word_(fold(word)), rows_(word_.size() + kTooFar + 1, Row(word_.size() + 1, kTooFar)) {
    rows_[0][0] = 0;
    for (std::size_t at = 1; at <= std::min(kMostEdits, word_.size()); ++at) {
      rows_[0][at] = rows_[0][at - 1] + cost_of_gap(word_[at - 1]);
    }
  }

  // All of `entries` begin with the same `depth` letters.
  void visit(std::span<const Entry> entries, std::size_t depth) {
    while (!entries.empty()) {
      const Entry& first = entries.front();
      if (first.folded.size() == depth) {
        consider(first, rows_[depth].back());
        entries = entries.subspan(1);
        continue;
      }
      const auto end = std::ranges::partition_point(
          entries, [&](const Entry& entry) { return entry.folded[depth] == first.folded[depth]; });
      if (fill_next_row(first.folded, depth) < best_edits_) {
        visit({entries.begin(), end}, depth + 1);
      }
      entries = {end, entries.end()};
    }
  }

  [[nodiscard]] const std::string& best() const { return best_; }

 private:
  using Row = std::vector<std::size_t>;

  void consider(const Entry& entry, std::size_t edits) {
    if (edits < best_edits_ && is_slip(word_, entry.folded, edits)) {
      best_edits_ = edits;
      best_ = entry.name;
    }
  }

  // Gives the row's least distance. Cells far from the diagonal stay too far.
  std::size_t fill_next_row(const std::string& name, std::size_t depth) {
    const Row& above = rows_[depth];
    Row& row = rows_[depth + 1];
    const char letter = name[depth];
    std::size_t least = row[0] = above[0] + cost_of_gap(letter);
    const std::size_t last = std::min(depth + 1 + kMostEdits, word_.size());
    for (std::size_t at = std::max(depth + 1, kTooFar) - kMostEdits; at <= last; ++at) {
      const char typed = word_[at - 1];
      row[at] = std::min({row[at - 1] + cost_of_gap(typed), above[at] + cost_of_gap(letter),
                          above[at - 1] + cost_of_change(typed, letter)});
      // Two letters that have changed places are one edit.
      if (at > 1 && depth > 0 && typed == name[depth - 1] && word_[at - 2] == letter) {
        row[at] = std::min(row[at], rows_[depth - 1][at - 2] + cost_of_change(typed, letter));
      }
      least = std::min(least, row[at]);
    }
    return least;
  }

  std::string word_;
  std::vector<Row> rows_;
  std::size_t best_edits_ = kTooFar;
  std::string best_;
};

Speller::Speller(const std::set<std::string, std::less<>>& names) {
  entries_.reserve(names.size());
  for (const std::string& name : names) {
    entries_.push_back({fold(name), name});
  }
  std::ranges::sort(entries_);
}

std::string Speller::nearest(std::string_view word) const {
  if (word.size() > kLongestWord) {
    return "";
  }
  Search search(word);
  search.visit(entries_, 0);
  return search.best() == word ? "" : search.best();
}

}  // namespace heddle::check
