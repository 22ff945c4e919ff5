#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::check {

// Finds the real name behind a slip of the fingers.
class Speller {
 public:
  explicit Speller(const std::set<std::string, std::less<>>& names);

  // The name that is at most two edits away, or else nothing. Letter case, and the choice among
  // '.', '-' and '_', cost no edit. Names that differ only in a number, or in most of a short word,
  // are different names: nn1 and nn2, root.a and root.b.
  [[nodiscard]] std::string nearest(std::string_view word) const;

 private:
  struct Entry {
    std::string folded;
    std::string name;

    auto operator<=>(const Entry&) const = default;
  };
  class Search;

  std::vector<Entry> entries_;  // sorted, so that those with one beginning stand together
};

}  // namespace heddle::check
