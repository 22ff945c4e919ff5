#include "config/text_file.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <iconv.h>

#include <fstream>

namespace heddle::config {
namespace {

constexpr const char* kByteOrderMark = "\xef\xbb\xbf";

Result<std::string> from_utf16(std::string wide, const std::filesystem::path& file) {
  std::string text(wide.size() * 2, '\0');
  char* in = wide.data();
  char* out = text.data();
  std::size_t in_left = wide.size();
  std::size_t out_left = text.size();
  iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
  ::iconv(converter, &in, &in_left, &out, &out_left);
  ::iconv_close(converter);
  if (in_left > 0) {
    return fail("{} begins like UTF-16, but is not; save it as UTF-8", file.string());
  }
  text.resize(text.size() - out_left);
  return text;
}

}  // namespace

Result<std::string> read_text_file(const std::filesystem::path& file, std::size_t most_bytes) {
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(file, error);
  if (error) {
    return fail_errno(fmt::format("cannot read {}", file.string()), error.value());
  }
  if (size > most_bytes) {
    return fail("{} is larger than {} MB", file.string(), most_bytes >> 20);
  }
  std::string text(size, '\0');
  if (!std::ifstream(file, std::ios::binary).read(text.data(), std::ssize(text))) {
    return fail_errno(fmt::format("cannot read {}", file.string()));
  }
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    return from_utf16(std::move(text), file);
  }
  return text.starts_with(kByteOrderMark) ? text.substr(3) : text;
}

std::vector<WordLine> split_into_words(std::string_view text) {
  // Files that were joined have byte-order marks within.
  const std::string plain = absl::StrReplaceAll(
      std::string(text),
      {{"\r\n", "\n"}, {"\r", "\n"}, {kNoBreakSpace, " "}, {kByteOrderMark, " "}});
  std::vector<WordLine> lines;
  int number = 0;
  for (const auto line : absl::StrSplit(plain, '\n')) {
    std::vector<std::string> words = absl::StrSplit(line.substr(0, line.find('#')),
                                                    absl::ByAnyChar(" \t\f\v,"), absl::SkipEmpty());
    ++number;
    if (!words.empty()) {
      lines.push_back({number, std::move(words)});
    }
  }
  return lines;
}

}  // namespace heddle::config
