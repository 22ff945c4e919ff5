#include "node/launch/programs.h"

#include "node/localizer/contract.h"
#include "node/supervisor/contract.h"

namespace heddle::node {

Result<Programs> Programs::find() {
  std::error_code error;
  const Path own = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) {
    return fail_errno("cannot read /proc/self/exe", error.value());
  }
  Programs programs{.heddle = own,
                    .supervisor = own.parent_path() / supervisor::kProgramName,
                    .localizer = own.parent_path() / localizer::kProgramName};
  for (const Path& helper : {programs.supervisor, programs.localizer}) {
    if (::access(helper.c_str(), X_OK) != 0) {
      return fail("a node needs {} beside {}", helper.filename().string(), own.string());
    }
  }
  return programs;
}

Result<> Programs::open_to_all(const Folder& open_folder) {
  namespace fs = std::filesystem;
  if (struct stat file{};
      is_open_to_all(heddle) && stat(heddle.c_str(), &file) == 0 && (file.st_mode & S_IXOTH) != 0) {
    return {};
  }
  // Containers that outlived the last daemon may be running its copy, or be about to.
  const Path copy = open_folder.path() / kOpenCopyName;
  const Path draft = Path(copy) += ".new";
  std::error_code error;
  if (fs::copy_file(heddle, draft, error)) {
    fs::permissions(draft, static_cast<fs::perms>(0555), error);
  }
  if (!error) {
    fs::rename(draft, copy, error);
  }
  if (error) {
    return fail_errno(fmt::format("cannot copy {} to {}", heddle.string(), copy.string()),
                      error.value());
  }
  heddle = copy;
  return {};
}

}  // namespace heddle::node
