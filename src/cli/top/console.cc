#include "cli/top/console.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <tuple>

#include "base/clock.h"
#include "cli/terminal.h"

namespace heddle::cli {

Console::Console() {
  sigset_t watched;
  ::sigemptyset(&watched);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH}) {
    ::sigaddset(&watched, signal);
  }
  ::pthread_sigmask(SIG_BLOCK, &watched, nullptr);
  signals_.reset(::signalfd(-1, &watched, SFD_CLOEXEC));
  enter();
}

Console::~Console() { leave(); }

// The other screen, with no cursor, and with long lines cut at its edge.
void Console::enter() {
  if (termios modes{}; ::tcgetattr(STDIN_FILENO, &modes) == 0) {
    usual_ = modes;
    modes.c_lflag &= ~(ICANON | ECHO);
    modes.c_cc[VMIN] = 1;
    ::tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  }
  std::ignore = write_all(STDOUT_FILENO, "\x1b[?1049h\x1b[?25l\x1b[?7l");
}

void Console::leave() {
  std::ignore = write_all(STDOUT_FILENO, "\x1b[?7h\x1b[?25h\x1b[?1049l");
  if (usual_) {
    ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &*usual_);
  }
}

Console::Size Console::size() {
  winsize window{};
  const bool is_known = ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_row > 0;
  return is_known ? Size{window.ws_col, window.ws_row} : Size();
}

std::optional<std::string> Console::wait_until(Instant deadline) {
  std::array sources{pollfd{.fd = signals_.get(), .events = POLLIN},
                     pollfd{.fd = has_keyboard_ ? STDIN_FILENO : -1, .events = POLLIN}};
  const Duration left = std::max(deadline - steady_now(), Duration());
  ::poll(sources.data(), sources.size(), static_cast<int>(left.count()));
  if (signalfd_siginfo signal{};
      sources[0].revents != 0 && ::read(signals_.get(), &signal, sizeof signal) > 0) {
    if (signal.ssi_signo == SIGTSTP) {
      leave();
      ::raise(SIGSTOP);
      enter();
      return "";
    }
    if (signal.ssi_signo != SIGWINCH) {
      return std::nullopt;
    }
  }
  std::string keys;
  if (sources[1].revents != 0) {
    keys.resize(64);
    keys.resize(std::max<ssize_t>(::read(STDIN_FILENO, keys.data(), keys.size()), 0));
    has_keyboard_ = !keys.empty();
  }
  return keys;
}

}  // namespace heddle::cli
