// The ways in to the Adviser: RPC for the commands, and REST.

#include "manager/adviser.h"
#include "protocol/heddle.pb.h"
#include "protocol/methods.h"

namespace heddle::manager {
namespace {

proto::AdviceResponse advice_response(std::string text) {
  proto::AdviceResponse response;
  response.set_text(std::move(text));
  return response;
}

web::Status status_of_advice(const Fault& fault, web::Status otherwise) {
  return fault.kind == FaultKind::kAccessDenied ? web::Status::kForbidden : otherwise;
}

// `to_body` runs on the server's thread.
template <class T, class ToBody>
Done<T> json_answer(web::Reply reply, web::Status on_fault, ToBody to_body) {
  return [back = std::move(reply), on_fault, to_body](Outcome<T> outcome) mutable {
    back.render([result = std::move(outcome), on_fault, to_body]() -> web::Response {
      if (!result) {
        return web::error_response(status_of_advice(result.error(), on_fault),
                                   result.error().message);
      }
      return {.body = to_body(*result)};
    });
  };
}

constexpr auto kAsJson = [](const auto& value) { return advice::to_json(value); };

void add_why_route(web::Routes& routes, const Context& context, Adviser& adviser,
                   const std::string& plural, advice::SubjectKind kind) {
  routes.add_blocking(
      "GET", "/ws/v1/heddle/why/" + plural + "/{name}",
      [&context, &adviser, kind](const web::Request& request, web::Reply reply) {
        adviser.why({kind, request.parameters.first("name").value_or(""),
                     request.user ? context.requester(*request.user) : cluster::Requester()},
                    json_answer<advice::Answer>(std::move(reply), web::Status::kNotFound, kAsJson));
      });
}

}  // namespace

void add_advice_calls(rpc::Service& service, const Context& context, Adviser& adviser) {
  service.add(protocol::kWhy,
              [&context, &adviser](const rpc::Caller& caller, const proto::WhyRequest& request,
                                   rpc::Reply reply) {
                const auto respond = [as_json = request.as_json()](const advice::Answer& answer) {
                  return advice_response(as_json ? to_json(answer) + '\n' : to_text(answer));
                };
                adviser.why({.name = request.subject(), .asker = context.requester(caller)},
                            rpc_answer<advice::Answer>(std::move(reply), respond));
              });
  service.add(protocol::kPlan, [&adviser](const rpc::Caller& caller,
                                          const proto::PlanRequest& request, rpc::Reply reply) {
    const auto respond = [](const advice::Forecast& forecast) {
      return advice_response(to_json(forecast) + '\n');
    };
    adviser.plan(actor_of(caller), request.proposal(),
                 rpc_answer<advice::Forecast>(std::move(reply), respond));
  });
}

void add_advice_routes(web::Routes& routes, const Context& context, Adviser& adviser) {
  add_why_route(routes, context, adviser, "apps", advice::SubjectKind::kApplication);
  add_why_route(routes, context, adviser, "queues", advice::SubjectKind::kQueue);
  add_why_route(routes, context, adviser, "nodes", advice::SubjectKind::kNode);
  routes.add_blocking(
      "POST", "/ws/v1/heddle/plan", [&adviser](web::Request request, web::Reply reply) {
        adviser.plan(
            {request.user.value(), request.peer}, std::move(request.body),
            json_answer<advice::Forecast>(std::move(reply), web::Status::kBadRequest, kAsJson));
      });
  routes.add("GET", "/ws/v1/heddle/check",
             [&adviser](const web::Request& request, web::Reply reply) {
               adviser.check(caller_key(request.peer, request.user.value_or("")),
                             json_answer<std::string>(std::move(reply), web::Status::kInternalError,
                                                      std::identity()));
             });
}

}  // namespace heddle::manager
