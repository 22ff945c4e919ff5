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
// The node makes RECORD, an empty file, for each run. The supervisor takes a POSIX lock on it for
// as long as it lives, so that any daemon can ask the kernel for its process id. It writes the line
// "running" there, and only then starts the program. If it cannot have the lock, or the file has
// been removed, it starts nothing. So a daemon that locks an empty record and removes it knows that
// this run has not begun, and never will.
//
// The supervisor exits only when the program and all of its descendants have gone, with the
// program's exit code, or 128 and the signal's number. Just before, it makes that number the
// record's first line.
//
// A supervisor outlives its daemon, and the next may be of any later version. So the lock, the
// record's first line and the signals below keep their meaning for ever. A later supervisor may say
// more in further lines, which a daemon must be able to do without.
namespace heddle::node::supervisor {

inline constexpr const char* kProgramName = "heddle-supervisor";
inline constexpr const char* kEndOfGroups = "--";
inline constexpr const char* kRunning = "running";

// Ends the whole tree: SIGTERM at once, and SIGKILL after the grace.
inline constexpr int kStopSignal = SIGTERM;

// Sent with sigqueue(), it passes the signal in its value on to the program's process group.
inline int relay_signal() { return SIGRTMIN; }

// The exit code when the program could not be started. The cause is on stderr.
inline constexpr int kCannotStart = 126;

}  // namespace heddle::node::supervisor
