#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::fuzz {

using Seeds = std::vector<std::string>;

// One parser under test.
struct Target {
  std::string name;

  // Takes any bytes, and says whether the parser did. A broken property is a HEDDLE_CHECK.
  bool (*run)(std::string_view input);

  // Inputs that the parser takes, made by our own writer where there is one.
  Seeds (*seeds)();
};

std::vector<Target> all_targets();

std::vector<Target> rpc_targets();
std::vector<Target> protocol_targets();
std::vector<Target> config_targets();
std::vector<Target> file_targets();
std::vector<Target> web_targets();

// A folder of this process's own, for parsers that read only files.
const std::filesystem::path& scratch_folder();

// Writes a file there, and returns its path.
std::filesystem::path scratch_file(const std::string& name, std::string_view bytes);

}  // namespace heddle::fuzz
