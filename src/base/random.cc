#include "base/random.h"

#include <unistd.h>

#include "base/check.h"

namespace heddle {

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  HEDDLE_CHECK(::getentropy(bytes.data(), count) == 0);
  return bytes;
}

}  // namespace heddle
