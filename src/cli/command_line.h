#pragma once

#include <string>
#include <vector>

namespace heddle::cli {

// Takes the words after the program's name, and returns its exit code.
int run_command_line(std::vector<std::string> words);

}  // namespace heddle::cli
