#include "cli/job/job.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace heddle::cli {
namespace {

constexpr const char* kJobSecret = "heddle.run.job";

}  // namespace

rpc::ClientOptions relay_options(const wire::Job& job, HostPort address) {
  return {.address = std::move(address),
          .protocol = kRelayProtocol,
          .token = rpc::Token{"run", job.relay_password()}};
}

HostPort read(const wire::Address& address) {
  return {address.host(), static_cast<std::uint16_t>(address.port())};
}

void write(const HostPort& address, wire::Address& out) {
  out.set_host(address.host);
  out.set_port(address.port);
}

proto::ContainerLaunchContext launch_context(const wire::Job& job, std::string_view subcommand) {
  proto::ContainerLaunchContext context;
  // A node puts the command between double quotes, and gives the result to a second shell.
  context.add_command(fmt::format(
      R"(exec \"\${{HEDDLE_BIN:-\$HEDDLE_CLIENT_BIN}}\" {} >\"<LOG_DIR>/stdout\" 2>\"<LOG_DIR>/stderr\")",
      subcommand));
  // It does the same to a variable, so a path that a shell would act on is left out.
  if (job.client_program().find_first_of("\"$`\\{}<") == std::string::npos) {
    auto& variable = *context.add_environment();
    variable.set_key("HEDDLE_CLIENT_BIN");
    variable.set_value(job.client_program());
  }
  const protocol::Credentials credentials{.secrets = {{kJobSecret, job.SerializeAsString()}}};
  context.set_tokens(credentials.serialize());
  return context;
}

Result<Inheritance> read_inheritance() {
  const char* path = std::getenv("HADOOP_TOKEN_FILE_LOCATION");
  std::ostringstream bytes;
  if (path != nullptr) {
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
  }
  Inheritance inheritance{.credentials = HEDDLE_TRY(protocol::Credentials::parse(bytes.str()))};
  if (!rpc::parse(inheritance.credentials.secrets[kJobSecret], inheritance.job) ||
      inheritance.job.command().empty()) {
    return fail("this command is for the containers of `heddle run`, and has found no job");
  }
  return inheritance;
}

}  // namespace heddle::cli
