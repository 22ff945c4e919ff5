#include <fcntl.h>

#include "base/file_entry.h"
#include "node/localizer/copying.h"
#include "node/localizer/sources.h"
#include "node/localizer/unpack.h"

namespace heddle::node::localizer {
namespace {

namespace fs = std::filesystem;

struct Source {
  UniqueFd fd;
  struct stat status{};
};

// Judges the file that was opened, wherever the links on the way to it led.
bool anyone_may_read(const Source& source) {
  return (source.status.st_mode & S_IROTH) != 0 &&
         is_open_to_all(fs::read_symlink(fmt::format("/proc/self/fd/{}", source.fd.get())));
}

Result<Source> open_source(const Path& path, const Order& order) {
  Source source{UniqueFd(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY))};
  if (!source.fd || fstat(source.fd.get(), &source.status) != 0) {
    return fail_errno("cannot read " + path.string());
  }
  if (!S_ISREG(source.status.st_mode) && !S_ISDIR(source.status.st_mode)) {
    return fail("{} is not a file or folder", path.string());
  }
  if (order.is_public && !(anyone_may_read(source) && is_open_to_all(path))) {
    return not_public(path.native());
  }
  return source;
}

Result<> check_time(const Source& source, const Order& order) {
  struct stat now{};
  if (fstat(source.fd.get(), &now) != 0) {
    return fail_errno("cannot read it");
  }
  return check_unchanged(modified_at(now), order);
}

// Links are followed, as YARN follows them.
Result<> copy_tree(const Path& path, const Source& source, const Path& target, const Order& order,
                   Budget& budget) {
  HEDDLE_TRY(budget.spend_entries(1));
  if (S_ISREG(source.status.st_mode)) {
    return copy_file(source.fd, target, budget);
  }
  fs::create_directory(target);
  for (const Path& child : fs::directory_iterator(path)) {
    const Source opened = HEDDLE_TRY(open_source(child, order));
    HEDDLE_TRY(copy_tree(child, opened, target / child.filename(), order, budget));
  }
  return {};
}

}  // namespace

Result<> fetch_local(const Order& order, Budget& budget) {
  const Source source = HEDDLE_TRY(open_source(order.source.path, order));
  HEDDLE_TRY(check_time(source, order));
  if (S_ISREG(source.status.st_mode) && is_to_be_unpacked(order)) {
    HEDDLE_TRY(unpack(source.fd, order, budget));
  } else {
    HEDDLE_TRY(copy_tree(order.source.path, source, name_of(order.source), order, budget));
  }
  return check_time(source, order);
}

}  // namespace heddle::node::localizer
