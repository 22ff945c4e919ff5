#pragma once

#include "base/result.h"
#include "hdfs/failure.h"
#include "node/localizer/budget.h"
#include "node/localizer/contract.h"

// Each of these copies the order's source into the working directory. It refuses one that has
// changed, or that is to be public and is not.
namespace heddle::node::localizer {

// Unlike the others it also unpacks, as it can read an archive where it lies.
Result<> fetch_local(const Order& order, Budget& budget);

hdfs::FileResult<> fetch_from_hdfs(const Order& order, Budget& budget);

Result<> fetch_over_http(const Order& order, Budget& budget);

// `need` says why we cannot do it ourselves. What was spent of the budget before does not count.
Result<> fetch_with_hadoop(const Order& order, const Error& need, Budget& budget);

}  // namespace heddle::node::localizer
