#include "fuzz/target.h"

#include <cstdlib>
#include <fstream>

#include "base/check.h"
#include "base/log.h"

namespace heddle::fuzz {
namespace {

namespace fs = std::filesystem;

struct ScratchFolder {
  ScratchFolder() {
    std::string name = fs::temp_directory_path() / "heddle-fuzz-XXXXXX";
    HEDDLE_CHECK(::mkdtemp(name.data()) != nullptr);
    path = name;
  }

  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

}  // namespace

std::vector<Target> all_targets() {
  log::set_level(log::Level::kError);
  std::vector<Target> all;
  for (const auto& group :
       {rpc_targets(), protocol_targets(), config_targets(), file_targets(), web_targets()}) {
    all.insert(all.end(), group.begin(), group.end());
  }
  return all;
}

const fs::path& scratch_folder() {
  static const ScratchFolder folder;
  return folder.path;
}

fs::path scratch_file(const std::string& name, std::string_view bytes) {
  fs::path file = scratch_folder() / name;
  fs::create_directories(file.parent_path());
  // Some file systems flush a file that is cut short and written again.
  fs::remove(file);
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

}  // namespace heddle::fuzz
