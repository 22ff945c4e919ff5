#pragma once

#include <termios.h>

#include <cstddef>
#include <optional>
#include <string>

#include "base/time.h"
#include "base/unique_fd.h"

namespace heddle::cli {

// The whole terminal, with keys that need no Enter. It is as it was once this is gone, and while
// the program is suspended. Make it before any other thread, so that all inherit the mask.
class Console {
 public:
  struct Size {
    std::size_t columns = 80;
    std::size_t rows = 24;
  };

  Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  [[nodiscard]] static Size size();

  // The keys that are pressed. It gives none when the time has come or the screen must be drawn
  // again, and is empty after Ctrl-C or another signal to stop.
  std::optional<std::string> wait_until(Instant deadline);

 private:
  void enter();
  void leave();

  UniqueFd signals_;
  std::optional<termios> usual_;
  bool has_keyboard_ = true;
};

}  // namespace heddle::cli
