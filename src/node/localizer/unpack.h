#pragma once

#include "base/result.h"
#include "base/unique_fd.h"
#include "node/localizer/budget.h"
#include "node/localizer/contract.h"

namespace heddle::node::localizer {

// YARN goes by the name, and copies an "archive" of any other kind as it is.
[[nodiscard]] bool is_to_be_unpacked(const Order& order);

// Makes a folder with the source's name in the working directory. Nothing is written outside it. Of
// a jar that is a PATTERN, the folder gets the files that match, and the whole jar beside them.
Result<> unpack(const UniqueFd& archive, const Order& order, Budget& budget);

}  // namespace heddle::node::localizer
