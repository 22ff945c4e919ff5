#pragma once

#include <sys/types.h>

#include <filesystem>

#include "base/result.h"
#include "base/unique_fd.h"

namespace heddle {

// Accounts below this belong to the system, as `yarn` does.
inline constexpr uid_t kFirstOrdinaryUid = 1000;

// Whether it is an ordinary account other than ours.
[[nodiscard]] bool is_stranger(uid_t uid);

// Opens a folder that the site chose for a daemon's files. It makes what is missing, and refuses a
// path of which a stranger owns any part: that account could swap it for another.
Result<UniqueFd> open_trusted_folder(const std::filesystem::path& path);

}  // namespace heddle
