#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace heddle::config {

inline constexpr std::size_t kMaxTextFileBytes = std::size_t{16} << 20;

// It comes along when text is pasted from a page.
inline constexpr const char* kNoBreakSpace = "\u00a0";

// A regular file, as UTF-8 and without its byte-order mark.
Result<std::string> read_text_file(const std::filesystem::path& file,
                                   std::size_t most_bytes = kMaxTextFileBytes);

struct WordLine {
  int number = 0;
  std::vector<std::string> words;
};

// The lines that have words, less their # comments. Any kind of space parts words, and so do
// commas.
std::vector<WordLine> split_into_words(std::string_view text);

}  // namespace heddle::config
