#include "cli/terminal.h"

#include <poll.h>
#include <unistd.h>

#include <tuple>

#include "base/text.h"

namespace heddle::cli {

Result<> write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    if (const ssize_t written = ::write(fd, bytes.data(), bytes.size()); written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd ready{.fd = fd, .events = POLLOUT};
      ::poll(&ready, 1, -1);
    } else if (errno != EINTR) {
      return fail_errno("cannot write the output");
    }
  }
  return {};
}

void say(std::string_view text) {
  std::ignore = write_all(STDERR_FILENO, fmt::format("heddle: {}\n", printable_lines(trim(text))));
}

std::string printable_lines(std::string_view text) {
  std::string safe;
  for (auto end = text.find_first_of("\n\t"); end != std::string_view::npos;
       end = text.find_first_of("\n\t")) {
    safe += printable(text.substr(0, end)) + text[end];
    text.remove_prefix(end + 1);
  }
  return safe + printable(text);
}

}  // namespace heddle::cli
