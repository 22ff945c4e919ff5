#include <CLI/CLI.hpp>
#include <fcntl.h>

#include <chrono>
#include <memory>

#include "base/clock.h"
#include "base/sleep.h"
#include "base/unique_fd.h"
#include "cli/command.h"
#include "cli/manager_client.h"
#include "cli/stop_signals.h"
#include "cli/terminal.h"
#include "protocol/heddle.pb.h"

namespace heddle::cli {
namespace {

constexpr Duration kFetchInterval{500};

struct RecordOptions {
  std::string file;
  std::string length;
};

// Until the manager has no more for now.
Result<> fetch_into(int file, ManagerClient& manager, proto::RecordRequest& request) {
  for (bool has_more = true; has_more;) {
    const auto part = HEDDLE_TRY(manager.call_heddle(protocol::kRecord, request));
    HEDDLE_TRY(write_all(file, part.text()));
    request.set_id(part.id());
    has_more = part.has_more();
  }
  return {};
}

Result<int> record(const RecordOptions& options, const Invocation& invocation) {
  const Duration length =
      options.length.empty()
          ? std::chrono::years(100)
          : HEDDLE_TRY(config::parse_duration(options.length, std::chrono::seconds(1)));
  const StopSignals signals;
  auto manager = HEDDLE_TRY(ManagerClient::of(invocation));
  // A recording cannot be made again, so none is overwritten.
  const UniqueFd file(::open(options.file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) {
    return fail_errno("Cannot create " + options.file);
  }
  proto::RecordRequest request;
  if (const Result<> begun = fetch_into(file.get(), manager, request); !begun) {
    ::unlink(options.file.c_str());
    return std::unexpected(begun.error());
  }
  say(options.length.empty() ? "recording until Ctrl-C" : "recording for " + describe(length));
  for (const Instant start = steady_now(); !request.finish();) {
    const Duration left = length - (steady_now() - start);
    sleep_for(std::min(left, kFetchInterval), signals.token());
    request.set_finish(left <= kFetchInterval || signals.token().stop_requested());
    HEDDLE_TRY(fetch_into(file.get(), manager, request));
  }
  return 0;
}

}  // namespace

Action record_command(CLI::App& command) {
  const auto options = std::make_shared<RecordOptions>();
  command.add_option("FILE", options->file, "The workload's file, which must be new")->required();
  command.add_option("--for", options->length, "Such as 90s or 8h [default: until Ctrl-C]")
      ->type_name("TIME");
  return [options](const Invocation& invocation) { return record(*options, invocation); };
}

}  // namespace heddle::cli
