#include "rpc/responses.h"

namespace heddle::rpc {
namespace {

void echo_call(const CallTag& call, wire::RpcResponseHeader& header) {
  header.set_call_id(static_cast<std::uint32_t>(call.id));
  header.set_server_ipc_version_num(kVersion);
  header.mutable_client_id()->assign(call.client_id.data(), call.client_id_size);
  header.set_retry_count(call.retry_count);
}

}  // namespace

const wire::RpcResponseHeader& success_header(const CallTag& call) {
  thread_local wire::RpcResponseHeader header;
  echo_call(call, header);
  header.set_status(wire::SUCCESS);
  return header;
}

void write_refusal(std::string& out, const CallTag& call, const Refusal& refusal) {
  wire::RpcResponseHeader header;
  echo_call(call, header);
  header.set_status(refusal.code >= wire::FATAL_UNKNOWN ? wire::FATAL : wire::ERROR);
  header.set_error_detail(refusal.code);
  header.set_exception_class_name(refusal.error.exception_class);
  header.set_error_msg(refusal.error.message);
  FrameWriter(out).add(header);
}

}  // namespace heddle::rpc
