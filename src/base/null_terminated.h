#pragma once

#include <string>
#include <vector>

namespace heddle {

// The form in which posix_spawn takes arguments and variables. It points into `words`.
inline std::vector<char*> null_terminated(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) {
    pointers.push_back(const_cast<char*>(word.c_str()));
  }
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace heddle
