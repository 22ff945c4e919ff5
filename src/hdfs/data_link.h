#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/unique_fd.h"
#include "hdfs/datanode.pb.h"
#include "hdfs/session.h"

namespace heddle::hdfs {

enum class Operation : char { kWriteBlock = 80, kReadBlock = 81 };

// Where the site says to dial a data node, with the port for transfers.
HostPort address_of(const wire::DatanodeInfo& node, const Settings& settings);

// What opens every request. The token is the name node's leave to use the block.
wire::ClientOperationHeader operation_header(const wire::LocatedBlock& block,
                                             const Session& session);

// In words, with the data node's own if it gave any.
std::string describe_refusal(const wire::BlockOpResponse& response);

// A connection to a data node's transfer port, for one operation. No step waits longer than the
// timeout, or past a stop request.
class DataLink {
 public:
  static Result<std::unique_ptr<DataLink>> connect(const wire::DatanodeInfo& node, Duration timeout,
                                                   const Session& session);

  DataLink(UniqueFd socket, Duration timeout, const std::stop_token& stop);

  Result<wire::BlockOpResponse> request(Operation operation, const rpc::Message& message);

  Result<> send(std::string_view bytes);
  Result<> receive(std::span<char> bytes);

  // Messages travel behind their length, as a varint.
  Result<> send_message(const rpc::Message& message);
  Result<> receive_message(rpc::Message& message);

 private:
  [[nodiscard]] std::unexpected<Error> socket_failure(std::string_view action) const;

  UniqueFd socket_;
  Duration timeout_;
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace heddle::hdfs
