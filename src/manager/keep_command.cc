// The call behind `heddle keep` and `heddle files`.

#include <algorithm>

#include "manager/acts.h"
#include "model/keep_wish.h"
#include "protocol/convert.h"
#include "protocol/heddle.pb.h"
#include "protocol/methods.h"

namespace heddle::manager {
namespace {

using cluster::Cluster;

void keep_later_containers(Cluster& cluster, const ApplicationId& id, Duration delay) {
  if (const auto& launch = cluster.find(id)->submission.launch) {
    auto changed = std::make_shared<cluster::LaunchDetails>(*launch);
    changed->keep.command = delay;
    cluster.set_keeping(id, delay > Duration(0), std::move(changed));
  }
}

proto::KeepApplicationResponse write_places(const cluster::FilePlaces& places) {
  proto::KeepApplicationResponse response;
  for (const auto& node : places.nodes) {
    auto& out = *response.add_nodes();
    protocol::write(node->id, *out.mutable_id());
    out.set_http_address(node->http_address);
  }
  response.set_may_be_anywhere(places.may_be_anywhere);
  return response;
}

void keep_application(const Context& context, const rpc::Caller& caller,
                      const proto::KeepApplicationRequest& request, rpc::Reply reply) {
  std::optional<Duration> delay;
  if (request.has_delay_ms()) {
    delay = std::clamp(Duration(request.delay_ms()), Duration(0), kKeepForEver);
  }
  // Files are private whether or not the site has ACLs.
  const cluster::Requester requester{{.name = caller.name},
                                     context.policy.is_administrator(caller.name)};
  const ApplicationId id = protocol::read(request.application_id());
  auto done = rpc_answer<cluster::FilePlaces>(std::move(reply), write_places);
  if (delay) {
    const Act act{actor_of(caller),
                  "Keep Application Files",
                  "ClientRMService",
                  {{"APPID", to_string(id)}, {"MILLISECONDS", std::to_string(delay->count())}}};
    done = audited(act, std::move(done));
  }
  perform(
      context,
      [id, delay, requester](Cluster& cluster) {
        Outcome<cluster::FilePlaces> places = cluster.locate_files(id, requester);
        if (places && delay) {
          keep_later_containers(cluster, id, *delay);
        }
        return places;
      },
      std::move(done));
}

}  // namespace

void add_keep_command(rpc::Service& service, const Context& context) {
  service.add(protocol::kKeepApplication, std::bind_front(keep_application, std::cref(context)));
}

}  // namespace heddle::manager
