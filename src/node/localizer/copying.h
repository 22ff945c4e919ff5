#pragma once

#include <sys/types.h>

#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "base/unique_fd.h"
#include "node/localizer/budget.h"
#include "node/localizer/contract.h"

// What fetches from every kind of source have in common.
namespace heddle::node::localizer {

Result<> check_unchanged(Timestamp modified, const Order& order);

// YARN's rules for a public resource: one for it and all within it, and one for the folders above.
Result<> check_anyone_may_read(std::string_view path, mode_t mode, bool is_folder);
Result<> check_anyone_may_pass(std::string_view folder, mode_t mode);

std::unexpected<Error> not_public(std::string_view path);

// Fails if the name is taken, be it by a link.
Result<UniqueFd> create_file(const Path& target);

Result<> append(const UniqueFd& file, std::string_view bytes);

Result<> copy_file(const UniqueFd& source, const Path& target, Budget& budget);

}  // namespace heddle::node::localizer
