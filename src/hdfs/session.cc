#include "hdfs/session.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "base/random.h"
#include "base/sleep.h"
#include "base/text.h"
#include "hdfs/methods.h"

namespace heddle::hdfs {
namespace {

constexpr std::size_t kMostCauseBytes = 1000;

enum class Remedy { kNone, kWait, kAskAnother };

std::string_view class_of(const rpc::CallError& error) {
  return std::string_view(error.exception_class).substr(error.exception_class.rfind('.') + 1);
}

Remedy remedy_for(const rpc::CallError& error) {
  const std::string_view name = class_of(error);
  if (error.kind == rpc::CallError::Kind::kTransport || name == "StandbyException" ||
      name == "ObserverRetryOnActiveException") {
    return Remedy::kAskAnother;
  }
  if (name == "RetriableException" || name == "SafeModeException" ||
      name == "NotReplicatedYetException") {
    return Remedy::kWait;
  }
  return Remedy::kNone;
}

Failure::Kind kind_of(const rpc::CallError& error) {
  const std::string_view name = class_of(error);
  if (name == "FileNotFoundException") {
    return Failure::Kind::kNotFound;
  }
  if (name == "AccessControlException") {
    return Failure::Kind::kDenied;
  }
  if (name == "UnresolvedLinkException" || name == "UnresolvedPathException" ||
      name == "UnknownCryptoProtocolVersionException") {
    return Failure::Kind::kUnsupported;
  }
  return Failure::Kind::kOther;
}

// Without Java's stack trace.
std::string cause_of(const rpc::CallError& error) {
  const std::size_t end = std::min(error.message.find("\n\tat "), kMostCauseBytes);
  std::string cause(trim(std::string_view(error.message).substr(0, end)));
  std::ranges::replace(cause, '\n', ' ');
  return printable(cause.empty() ? class_of(error) : cause);
}

}  // namespace

Session::Session(std::vector<HostPort> name_nodes, Settings settings, std::string user,
                 std::stop_token stop)
    : settings_(std::move(settings)),
      user_(std::move(user)),
      stop_(std::move(stop)),
      client_name_("Heddle_" + absl::BytesToHexString(random_bytes(12))),
      addresses_(std::move(name_nodes)) {
  for (const HostPort& address : addresses_) {
    name_nodes_.push_back(std::make_unique<rpc::BlockingClient>(
        rpc::ClientOptions{.address = address,
                           .protocol = method::kNameNodeProtocol,
                           .user = user_,
                           .connect_timeout = settings_.connect_timeout,
                           .call_timeout = settings_.call_timeout}));
  }
}

FileResult<std::string> Session::call_bytes(std::string_view method, const std::string& request,
                                            const std::stop_token& stop) {
  const std::size_t count = name_nodes_.size();
  std::vector<std::string> causes(count);
  Duration backoff = settings_.first_failover_pause;
  std::size_t index = active_;
  for (std::size_t tries = 1;; ++tries) {
    rpc::CallResult<std::string> answer = name_nodes_[index]->call_bytes(method, request, stop);
    const Remedy remedy = answer ? Remedy::kNone : remedy_for(answer.error());
    if (remedy == Remedy::kNone) {
      active_ = index;
      if (answer) {
        return *std::move(answer);
      }
      return fail_as(kind_of(answer.error()), "{}", cause_of(answer.error()));
    }
    const bool is_away = !answer.error().is_remote();
    causes[index] =
        (is_away ? "" : to_string(addresses_[index]) + " says: ") + cause_of(answer.error());

    const bool is_alone = is_away && count == 1;
    const auto retries = is_alone ? settings_.connect_retries : settings_.failover_retries;
    if (std::cmp_greater(tries, retries) && tries >= count) {
      std::erase(causes, "");
      return fail("no name node was ready in {} tries: {}", tries, absl::StrJoin(causes, "; "));
    }
    if (remedy == Remedy::kAskAnother) {
      index = (index + 1) % count;
    }
    // All are asked before there is any waiting.
    if (remedy == Remedy::kWait || tries >= count) {
      sleep_for(is_alone ? settings_.connect_pause : backoff, stop);
      backoff = std::min(backoff * 2, settings_.longest_failover_pause);
    }
  }
}

}  // namespace heddle::hdfs
