#include "base/write_fully.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>

namespace heddle {

bool write_fully(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    if (const ssize_t written = ::write(fd, bytes.data(), bytes.size()); written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd ready{.fd = fd, .events = POLLOUT};
      ::poll(&ready, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

}  // namespace heddle
