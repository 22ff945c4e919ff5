#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>

#include "cli/job/job.h"
#include "cli/job/marked_lines.h"

namespace heddle::cli {

// The client's end of the relay: it prints a job's output as the master hands it over.
class OutputReader {
 public:
  OutputReader(const wire::Job& job, const HostPort& master);

  // Until the job ends, which gives its exit code, or a stop request. It fails if the output
  // cannot be written.
  Result<std::optional<int>> run(const std::stop_token& stop);

  // Tells the master that we are alive, however long run() is stuck in a write. For any thread.
  void stay();

 private:
  Result<> print(const wire::Event& event);
  rpc::CallResult<wire::ReadResponse> read_next(const std::stop_token& stop);

  rpc::Network network_{1};
  rpc::Client presence_;
  rpc::BlockingClient master_;
  MarkedLines out_;
  MarkedLines err_;
  std::uint64_t position_ = 0;
};

}  // namespace heddle::cli
