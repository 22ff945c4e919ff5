#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The node's small programs share this file, so it needs no library.
namespace heddle::node {

// The ids that decide what a process may do.
struct Identity {
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;

  static Identity own();

  bool operator==(const Identity&) const = default;
};

// "uid,gid,group,group", for a command line.
std::string to_string(const Identity& identity);
std::optional<Identity> parse_identity(std::string_view text);

// Gives up root for good. It changes nothing if the process has that uid already. On failure errno
// says why, and the process must not go on.
[[nodiscard]] bool become(const Identity& identity);

// While it lives, the calling thread has the identity's rights to files, and no others. Other
// threads are not affected. Only root acts as another; for anyone else this changes nothing.
class ActingAs {
 public:
  explicit ActingAs(const Identity& identity);
  ActingAs(const ActingAs&) = delete;
  ActingAs& operator=(const ActingAs&) = delete;
  ~ActingAs();

 private:
  std::optional<Identity> before_;
};

}  // namespace heddle::node
