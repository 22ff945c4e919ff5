#pragma once

#include <csignal>

// How the node and heddle-supervisor deal with each other.
//
//   heddle-supervisor RECORD IDENTITY GRACE_MS [GROUP...] -- PROGRAM [ARGUMENT...]
//
// The supervisor starts as the leader of a new session, with every signal blocked, and with the
// working directory, standard streams and environment that are meant for the program.
//
// The program joins a cgroup by writing to each file GROUP. The supervisor stays outside, where the
// kernel does not kill it for the program's memory.
//
// It holds a POSIX lock on the file RECORD as long as it lives, so that any daemon can ask the
// kernel for its process id. It exits only when the program and all of its descendants have gone,
// with the program's exit code, or 128 and the signal's number. Just before, it writes that number
// and a newline to RECORD.
namespace heddle::node::supervisor {

inline constexpr const char* kProgramName = "heddle-supervisor";
inline constexpr const char* kEndOfGroups = "--";

// Ends the whole tree: SIGTERM at once, and SIGKILL after the grace.
inline constexpr int kStopSignal = SIGTERM;

// Sent with sigqueue(), it passes the signal in its value on to the program's process group.
inline int relay_signal() { return SIGRTMIN; }

// The exit code when the program could not be started. The cause is on stderr.
inline constexpr int kCannotStart = 126;

}  // namespace heddle::node::supervisor
