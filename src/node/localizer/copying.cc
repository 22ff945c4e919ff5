#include "node/localizer/copying.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "base/write_fully.h"

namespace heddle::node::localizer {

Result<> check_unchanged(Timestamp modified, const Order& order) {
  if (modified != order.modified) {
    return fail("it changed on src filesystem: its time is {}, and {} was expected",
                epoch_ms(modified), epoch_ms(order.modified));
  }
  return {};
}

Result<> check_anyone_may_read(std::string_view path, mode_t mode, bool is_folder) {
  if ((mode & S_IROTH) == 0) {
    return not_public(path);
  }
  return is_folder ? check_anyone_may_pass(path, mode) : Result<>();
}

Result<> check_anyone_may_pass(std::string_view folder, mode_t mode) {
  return (mode & S_IXOTH) != 0 ? Result<>() : not_public(folder);
}

std::unexpected<Error> not_public(std::string_view path) {
  return fail("{} is not publicly accessible, so it cannot be a public resource", path);
}

Result<UniqueFd> create_file(const Path& target) {
  UniqueFd file(open(target.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700));
  if (!file) {
    return fail_errno("cannot create " + target.string());
  }
  return file;
}

Result<> append(const UniqueFd& file, std::string_view bytes) {
  return write_fully(file.get(), bytes) ? Result<>() : fail_errno("cannot write its copy");
}

Result<> copy_file(const UniqueFd& source, const Path& target, Budget& budget) {
  struct stat status{};
  if (fstat(source.get(), &status) != 0) {
    return fail_errno("cannot read it");
  }
  HEDDLE_TRY(budget.spend_bytes(status.st_size));
  const UniqueFd copy = HEDDLE_TRY(create_file(target));
  for (off_t done = 0; done < status.st_size;) {
    const ssize_t sent = sendfile(copy.get(), source.get(), &done, status.st_size - done);
    if (sent <= 0) {
      return sent == 0 ? fail("it shrank while it was copied") : fail_errno("cannot copy it");
    }
  }
  return {};
}

}  // namespace heddle::node::localizer
