#include "base/result.h"

#include <system_error>

namespace heddle {

std::unexpected<Error> fail_errno(std::string_view action, int code) {
  return fail("{}: {}", action, std::generic_category().message(code));
}

}  // namespace heddle
