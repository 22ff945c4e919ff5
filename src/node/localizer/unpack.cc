#include "node/localizer/unpack.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/pattern.h"
#include "base/text.h"
#include "node/localizer/copying.h"

namespace heddle::node::localizer {
namespace {

namespace fs = std::filesystem;

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

constexpr std::size_t kReadBytes = std::size_t{256} << 10;

Result<> check(long status, const Archive& subject) {
  if (status >= ARCHIVE_OK) {
    return {};
  }
  const char* cause = archive_error_string(subject.get());
  return fail("cannot unpack it: {}", cause != nullptr ? cause : "it is damaged");
}

Result<Path> place_within(const Path& target, const char* name) {
  if (name == nullptr) {
    return fail("the name of an entry cannot be read");
  }
  const Path path(name);
  if (path.is_absolute() || std::ranges::find(path, "..") != path.end()) {
    return fail("the entry \"{}\" leaves its folder", name);
  }
  return (target / path).lexically_normal();
}

// The entry, and the folders that its name implies.
std::int64_t entries_to_make(const Path& place) {
  std::int64_t count = 1;
  for (Path folder = place.parent_path(); !fs::exists(fs::symlink_status(folder));) {
    ++count;
    folder = folder.parent_path();
  }
  return count;
}

// Points the entry at its place below `target`.
Result<> aim(archive_entry* entry, const Path& target, Budget& budget) {
  const Path place = HEDDLE_TRY(place_within(target, archive_entry_pathname(entry)));
  const mode_t type = archive_entry_filetype(entry);
  if (const char* original = archive_entry_hardlink(entry)) {
    archive_entry_copy_hardlink(entry, HEDDLE_TRY(place_within(target, original)).c_str());
  } else if (type != AE_IFREG && type != AE_IFDIR && type != AE_IFLNK) {
    return fail("the entry \"{}\" is not a file, folder or link", archive_entry_pathname(entry));
  }
  if (type != AE_IFDIR && place == target / "") {
    return fail("an entry has no name");
  }
  archive_entry_copy_pathname(entry, place.c_str());
  archive_entry_set_perm(entry, 0700);
  return budget.spend_entries(entries_to_make(place));
}

// An entry may understate its size, or not state it.
Result<> copy_data(const Archive& reader, const Archive& writer, std::int64_t paid,
                   Budget& budget) {
  while (true) {
    const void* block = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    const int status = archive_read_data_block(reader.get(), &block, &size, &offset);
    if (status == ARCHIVE_EOF) {
      return {};
    }
    HEDDLE_TRY(check(status, reader));
    if (const std::int64_t end = offset + static_cast<std::int64_t>(size); end > paid) {
      HEDDLE_TRY(budget.spend_bytes(end - std::exchange(paid, end)));
    }
    HEDDLE_TRY(check(archive_write_data_block(writer.get(), block, size, offset), writer));
  }
}

// Each link is judged alone, by its text. That is sound as long as no ".." follows another link.
bool stays_within(const Path& root, const Path& link) {
  const Path target = fs::read_symlink(link);
  Path at = link.parent_path();
  bool through_link = false;
  for (const Path& part : target) {
    if (part == "..") {
      if (through_link || at == root) {
        return false;
      }
      at = at.parent_path();
    } else if (part != "." && !part.empty()) {
      at /= part;
      through_link = through_link || fs::is_symlink(at);
    }
  }
  return target.is_relative();
}

Result<bool> is_matching_file(archive_entry* entry, const Pattern& pattern) {
  const char* name = archive_entry_pathname(entry);
  if (name == nullptr || archive_entry_filetype(entry) == AE_IFDIR) {
    return false;
  }
  const std::optional<bool> matches = pattern.matches(name);
  if (!matches) {
    return fail("its pattern takes too long on \"{}\"", printable(name));
  }
  return *matches;
}

// Without a pattern, it takes every entry.
Result<> extract(const UniqueFd& archive, const Path& target, const std::optional<Pattern>& pattern,
                 Budget& budget) {
  const Archive reader(archive_read_new(), archive_read_free);
  archive_read_support_format_zip(reader.get());
  archive_read_support_format_tar(reader.get());
  archive_read_support_filter_gzip(reader.get());
  HEDDLE_TRY(check(archive_read_open_fd(reader.get(), archive.get(), kReadBytes), reader));

  const Archive writer(archive_write_disk_new(), archive_write_free);
  archive_write_disk_set_options(writer.get(), ARCHIVE_EXTRACT_TIME |
                                                   ARCHIVE_EXTRACT_SECURE_SYMLINKS |
                                                   ARCHIVE_EXTRACT_SECURE_NODOTDOT);
  fs::create_directory(target);
  archive_entry* entry = nullptr;
  for (int status = 0; (status = archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF;) {
    // A header's warnings are about character sets, and attributes that we drop.
    HEDDLE_TRY(check(status == ARCHIVE_WARN ? ARCHIVE_OK : status, reader));
    if (pattern && !HEDDLE_TRY(is_matching_file(entry, *pattern))) {
      continue;
    }
    HEDDLE_TRY(aim(entry, target, budget));
    HEDDLE_TRY(budget.spend_bytes(archive_entry_size(entry)));
    HEDDLE_TRY(check(archive_write_header(writer.get(), entry), writer));
    HEDDLE_TRY(copy_data(reader, writer, archive_entry_size(entry), budget));
    HEDDLE_TRY(check(archive_write_finish_entry(writer.get()), writer));
  }
  return check(archive_write_close(writer.get()), writer);
}

Result<> check_links(const Path& root) {
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    if (entry.is_symlink() && !stays_within(root, entry.path())) {
      return fail("the link \"{}\" leaves its folder, for {}, and {} is false",
                  entry.path().lexically_relative(root).string(),
                  fs::read_symlink(entry.path()).string(), kOutsideLinksKey);
    }
  }
  return {};
}

Result<> extract_by_pattern(const UniqueFd& jar, const Path& name, const std::string& pattern,
                            Budget& budget) {
  HEDDLE_TRY(extract(jar, name, HEDDLE_TRY(Pattern::compile(pattern)), budget));
  const Path whole = name / name.filename();
  fs::remove_all(whole);
  HEDDLE_TRY(budget.spend_entries(1));
  return copy_file(jar, whole, budget);
}

}  // namespace

bool is_to_be_unpacked(const Order& order) {
  const std::string lower = to_lower(order.source.path);
  return order.kind != ResourceKind::kFile &&
         std::ranges::any_of(std::array{".zip", ".jar", ".tar", ".tar.gz", ".tgz"},
                             [&](const char* suffix) { return lower.ends_with(suffix); });
}

Result<> unpack(const UniqueFd& archive, const Order& order, Budget& budget) {
  const Path name = name_of(order.source);
  if (order.kind == ResourceKind::kPattern && to_lower(name.native()).ends_with(".jar")) {
    HEDDLE_TRY(extract_by_pattern(archive, name, order.pattern, budget));
  } else {
    HEDDLE_TRY(extract(archive, name, std::nullopt, budget));
  }
  return order.rules.allow_outside_links ? Result<>() : check_links(name);
}

}  // namespace heddle::node::localizer
