#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace heddle::cli {

// Writes all of it, waiting as long as that takes.
Result<> write_all(int fd, std::string_view bytes);

// A word from Heddle itself, on stderr.
void say(std::string_view text);

// The same for an error, without the stack trace that Hadoop's daemons add.
void say_failure(const Error& error);

// Other people's text, with its lines and tabs, but nothing else that a terminal would obey.
std::string printable_lines(std::string_view text);

}  // namespace heddle::cli
