#include "cli/job/output_reader.h"

#include <unistd.h>

#include "base/sleep.h"
#include "cli/stop_signals.h"
#include "cli/terminal.h"

namespace heddle::cli {

// A person wants to see a line grow, and a program wants it whole. One task cuts no other's line.
OutputReader::OutputReader(const wire::Job& job, const HostPort& master)
    : presence_(network_, relay_options(job, master)),
      master_(relay_options(job, master)),
      out_(job.tasks() == 1 || ::isatty(STDOUT_FILENO) == 1),
      err_(job.tasks() == 1 || ::isatty(STDERR_FILENO) == 1) {}

Result<std::optional<int>> OutputReader::run(const std::stop_token& stop) {
  std::optional<int> exit_code;
  while (!exit_code) {
    const auto response = read_next(stop);
    if (!response) {
      break;
    }
    if (response->position() > position_) {
      say("some output was dropped while this command was silent; it is in the containers' logs");
    }
    position_ = response->position() + response->events_size();
    for (const wire::Event& event : response->events()) {
      HEDDLE_TRY(print(event));
      if (event.kind() == wire::Event::JOB_ENDED) {
        exit_code = event.exit_code();
      }
    }
  }
  HEDDLE_TRY(write_all(STDOUT_FILENO, out_.end_all()));
  HEDDLE_TRY(write_all(STDERR_FILENO, err_.end_all()));
  if (exit_code) {
    // The master waits to hear that we have it all.
    wire::ReadRequest request;
    request.set_position(position_);
    std::ignore = master_.call(kRelayRead, request, stop);
  }
  return exit_code;
}

// Fails only on a stop request, which comes once the application has ended.
rpc::CallResult<wire::ReadResponse> OutputReader::read_next(const std::stop_token& stop) {
  constexpr int kFailuresWorthAWord = 4;
  wire::ReadRequest request;
  request.set_position(position_);
  for (int failures = 1;; ++failures) {
    auto response = master_.call(kRelayRead, request, stop);
    if (response || !sleep_for(std::chrono::seconds(1), stop)) {
      return response;
    }
    if (failures == kFailuresWorthAWord) {
      say("cannot get the output from the job's master: " + response.error().message);
    }
  }
}

Result<> OutputReader::print(const wire::Event& event) {
  switch (event.kind()) {
    case wire::Event::STDOUT:
      return write_all(STDOUT_FILENO, out_.add(event.index(), event.text()));
    case wire::Event::STDERR:
      return write_all(STDERR_FILENO, err_.add(event.index(), event.text()));
    case wire::Event::TASK_ENDED:
      HEDDLE_TRY(write_all(STDOUT_FILENO, out_.end(event.index())));
      HEDDLE_TRY(write_all(STDERR_FILENO, err_.end(event.index())));
      break;
    case wire::Event::JOB_ENDED: break;
  }
  if (!event.text().empty()) {
    say(event.text());
  }
  return {};
}

void OutputReader::stay() {
  presence_.call(kRelayStay, {}, [](const rpc::CallResult<wire::Nothing>& /*answer*/) {});
}

}  // namespace heddle::cli
