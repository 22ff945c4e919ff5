#include "node/logs/aggregation/archive.h"

#include <boost/nowide/utf/convert.hpp>

#include <algorithm>

#include "base/text.h"

namespace heddle::node {
namespace {

using boost::nowide::utf::convert_string;

constexpr std::size_t kTextLengthBytes = 2;

// As Java's writeUTF: a length, and each unit of UTF-16 encoded as if it were a character. Bytes
// that are not UTF-8 become U+FFFD, since Hadoop would give up the whole file for one.
Result<std::string> java_text(std::string_view text) {
  std::string bytes;
  for (const char16_t unit : convert_string<char16_t>(text.data(), text.data() + text.size())) {
    boost::nowide::utf::utf_traits<char>::encode(unit, std::back_inserter(bytes));
  }
  if (bytes.size() > UINT16_MAX) {
    return fail("a text of {} bytes is too long for the format", bytes.size());
  }
  return std::string{static_cast<char>(bytes.size() >> 8), static_cast<char>(bytes.size())} + bytes;
}

std::string from_java_text(std::string_view bytes) {
  std::u16string units;
  for (const char *next = bytes.data(), *end = next + bytes.size(); next != end;) {
    const auto lead = static_cast<std::uint8_t>(*next++);
    const int trailing = lead < 0x80 ? 0 : (lead < 0xe0 ? 1 : 2);
    unsigned unit = trailing == 0 ? lead : lead & (0x3f >> trailing);
    for (int count = 0; count < trailing && next != end; ++count) {
      unit = unit << 6 | (*next++ & 0x3f);
    }
    units += static_cast<char16_t>(unit);
  }
  return convert_string<char>(units.data(), units.data() + units.size());
}

std::unexpected<Error> log_cut_short() { return fail("a log in it is cut short"); }

}  // namespace

Result<> ArchiveWriter::describe(const std::string& owner, const LogTerms& terms) {
  HEDDLE_TRY(entries_.begin_entry(HEDDLE_TRY(java_text("VERSION"))));
  HEDDLE_TRY(entries_.append({"\0\0\0\1", 4}));
  HEDDLE_TRY(entries_.begin_entry(HEDDLE_TRY(java_text("APPLICATION_ACL"))));
  for (const std::string& text :
       {std::string("VIEW_APP"), terms.viewers, std::string("MODIFY_APP"), terms.modifiers}) {
    HEDDLE_TRY(entries_.append(HEDDLE_TRY(java_text(text))));
  }
  HEDDLE_TRY(entries_.begin_entry(HEDDLE_TRY(java_text("APPLICATION_OWNER"))));
  return entries_.append(HEDDLE_TRY(java_text(owner)));
}

Result<> ArchiveWriter::begin_log(const ArchivedLog& log) {
  if (std::exchange(container_, log.container) != log.container) {
    HEDDLE_TRY(entries_.begin_entry(HEDDLE_TRY(java_text(to_string(log.container)))));
  }
  return entries_.append(HEDDLE_TRY(java_text(log.name)) +
                         HEDDLE_TRY(java_text(std::to_string(log.size))));
}

Result<ArchiveReader> ArchiveReader::open(hdfs::Reader& file, Wanted wanted) {
  return ArchiveReader(HEDDLE_TRY(tfile::Reader::open(file)), std::move(wanted));
}

Result<std::optional<ArchivedLog>> ArchiveReader::next_log() {
  HEDDLE_TRY(skip(log_left_));
  while (true) {
    if (auto name = container_ ? HEDDLE_TRY(read_text()) : std::nullopt) {
      log_left_ = parse_number<std::int64_t>(HEDDLE_TRY(read_text()).value_or("")).value_or(-1);
      if (log_left_ < 0) {
        return fail("a log in it has no size");
      }
      return ArchivedLog{*container_, *std::move(name), log_left_};
    }
    const std::optional<std::string> key = HEDDLE_TRY(entries_.next_entry());
    if (!key) {
      return std::nullopt;
    }
    container_ = parse_container_id(key->substr(std::min(kTextLengthBytes, key->size())));
    if (container_ && !wanted_(*container_)) {
      container_.reset();
    }
  }
}

// Empty at the end of the container's entry.
Result<std::optional<std::string>> ArchiveReader::read_text() {
  const std::string head = HEDDLE_TRY(entries_.read(kTextLengthBytes));
  if (head.empty()) {
    return std::nullopt;
  }
  const std::size_t length =
      static_cast<std::uint8_t>(head.front()) << 8 | static_cast<std::uint8_t>(head.back());
  const std::string bytes = HEDDLE_TRY(entries_.read(length));
  if (head.size() + bytes.size() < kTextLengthBytes + length) {
    return log_cut_short();
  }
  return from_java_text(bytes);
}

Result<std::string> ArchiveReader::read(std::int64_t count) {
  count = std::min(count, log_left_);
  log_left_ -= count;
  std::string bytes = HEDDLE_TRY(entries_.read(count));
  if (std::ssize(bytes) < count) {
    return log_cut_short();
  }
  return bytes;
}

Result<> ArchiveReader::skip(std::int64_t count) {
  count = std::min(count, log_left_);
  log_left_ -= count;
  return HEDDLE_TRY(entries_.skip(count)) < count ? log_cut_short() : Result<>();
}

}  // namespace heddle::node
