#pragma once

#include <string_view>

#include "base/result.h"
#include "base/unique_fd.h"
#include "node/localizer/budget.h"
#include "node/system/folder.h"

namespace heddle::node::localizer {

// YARN goes by the name, and copies an "archive" of any other kind as it is.
[[nodiscard]] bool is_archive_name(std::string_view name);

// Makes the folder `target`, a name in the working directory. Nothing is written outside it.
Result<> unpack(const UniqueFd& archive, const Path& target, Budget& budget);

// Fails if a symbolic link below `root` leads out of it.
Result<> check_links(const Path& root);

}  // namespace heddle::node::localizer
