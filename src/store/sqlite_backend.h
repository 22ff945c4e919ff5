#pragma once

#include <filesystem>
#include <memory>

#include "store/backend.h"

namespace heddle::store {

// A database in this folder, which is made if need be, made private, and locked.
Result<std::unique_ptr<Backend>> open_sqlite(const std::filesystem::path& folder);

}  // namespace heddle::store
