#include "cli/terminal.h"

#include <unistd.h>

#include <cstdio>
#include <tuple>

#include "base/text.h"
#include "base/write_fully.h"

namespace heddle::cli {

Result<> write_all(int fd, std::string_view bytes) {
  return write_fully(fd, bytes) ? Result<>() : fail_errno("cannot write the output");
}

void say(std::string_view text) {
  std::fflush(stdout);  // what was printed before it comes first
  std::ignore = write_all(STDERR_FILENO, fmt::format("heddle: {}\n", printable_lines(trim(text))));
}

void say_failure(const Error& error) {
  say(error.message.substr(0, error.message.find("\n\tat ")));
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
