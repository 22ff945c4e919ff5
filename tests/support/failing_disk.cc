// Loaded with LD_PRELOAD. While the file $FAILING_DISK/write or $FAILING_DISK/sync exists, the
// calls by which SQLite writes, or syncs, fail as they would on a broken disk.

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>

namespace {

bool fails(const char* what) {
  const std::string mark = std::string(std::getenv("FAILING_DISK")) + "/" + what;
  const bool is_marked = ::access(mark.c_str(), F_OK) == 0;
  errno = is_marked ? EIO : 0;
  return is_marked;
}

}  // namespace

extern "C" ssize_t pwrite64(int fd, const void* bytes, size_t size, off64_t offset) {
  return fails("write") ? -1 : ::syscall(SYS_pwrite64, fd, bytes, size, offset);
}

extern "C" int fdatasync(int fd) {
  return fails("sync") ? -1 : static_cast<int>(::syscall(SYS_fdatasync, fd));
}
