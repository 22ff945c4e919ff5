#include "node/service/tag_reader.h"

#include "protocol/client.pb.h"
#include "protocol/convert.h"
#include "protocol/methods.h"

namespace heddle::node {
namespace {

// The end of a container may be waiting.
constexpr Duration kPatience = std::chrono::seconds(2);

}  // namespace

TagReader::TagReader(Executor& owner, rpc::Network& network, const Trust& trust,
                     const std::vector<HostPort>& managers, std::string user)
    : owner_(owner),
      trust_(trust),
      client_(network, rpc::ClientOptions{.protocol = std::string(protocol::kClientProtocol),
                                          .user = std::move(user),
                                          .connect_timeout = kPatience,
                                          .call_timeout = kPatience}
                           .at(managers)) {}

void TagReader::find(const ApplicationId& id, Wishes::TagsFound done) {
  if (trust_.tokens_carry_wishes) {
    done({});
  } else {
    ask(id, true, std::move(done));
  }
}

void TagReader::ask(const ApplicationId& id, bool may_try_again, Wishes::TagsFound done) {
  proto::GetApplicationReportRequest request;
  protocol::write(id, *request.mutable_application_id());
  auto hear = [this, id, may_try_again, done = std::move(done)](const auto& answer) mutable {
    if (answer) {
      const auto& tags = answer->application_report().application_tags();
      done(std::vector<std::string>(tags.begin(), tags.end()));
    } else if (may_try_again) {
      // The manager may just have closed a connection that was idle.
      ask(id, false, std::move(done));
    } else {
      done(fail("{}", answer.error().message));
    }
  };
  client_.call(protocol::kGetApplicationReport, request,
               [this, hear = std::move(hear)](auto answer) mutable {
                 owner_.post([hear = std::move(hear), answer]() mutable { hear(answer); });
               });
}

}  // namespace heddle::node
