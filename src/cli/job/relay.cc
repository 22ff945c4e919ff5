#include "cli/job/relay.h"

#include <utility>

#include "base/clock.h"
#include "cli/job/job.h"

namespace heddle::cli {
namespace {

constexpr std::size_t kMostBytesPerRead = std::size_t{1} << 20;

std::size_t weight_of(const wire::Event& event) { return sizeof event + event.text().size(); }

}  // namespace

Relay::Relay(Limits limits) : limits_(limits), last_heard_(steady_now()) {}

rpc::Service Relay::service() {
  rpc::Service service(kRelayProtocol);
  service.add(kRelayWrite, [this](const rpc::Caller&, wire::Event&& event, rpc::Reply reply) {
    const std::scoped_lock lock(mutex_);
    push(std::move(event));
    writers_.push_back(std::move(reply));
    settle();
  });
  service.add(kRelayRead,
              [this](const rpc::Caller&, const wire::ReadRequest& request, rpc::Reply reply) {
                const std::scoped_lock lock(mutex_);
                last_heard_ = steady_now();
                while (position_ < request.position() && !events_.empty()) {
                  pop();
                }
                reader_ = std::move(reply);
                settle();
              });
  // From a client that is alive, but stuck behind whoever reads its own output.
  service.add(kRelayStay,
              [this](const rpc::Caller&, const wire::Nothing& nothing, rpc::Reply reply) {
                const std::scoped_lock lock(mutex_);
                last_heard_ = steady_now();
                reply.send(nothing);
              });
  return service;
}

void Relay::add(wire::Event event) {
  const std::scoped_lock lock(mutex_);
  push(std::move(event));
  settle();
}

void Relay::tick() {
  const std::scoped_lock lock(mutex_);
  settle();
  // Even with nothing to say, lest the call time out.
  answer_reader();
}

bool Relay::owes_events() const {
  const std::scoped_lock lock(mutex_);
  return !events_.empty() && client_is_there();
}

void Relay::push(wire::Event event) {
  bytes_ += weight_of(event);
  events_.push_back(std::move(event));
}

void Relay::pop() {
  bytes_ -= weight_of(events_.front());
  events_.pop_front();
  ++position_;
}

void Relay::settle() {
  while (bytes_ > limits_.bytes && !client_is_there()) {
    pop();
  }
  if (bytes_ <= limits_.bytes) {
    for (rpc::Reply& writer : std::exchange(writers_, {})) {
      writer.send(wire::Nothing());
    }
  }
  if (!events_.empty()) {
    answer_reader();
  }
}

void Relay::answer_reader() {
  if (!reader_) {
    return;
  }
  wire::ReadResponse response;
  response.set_position(position_);
  std::size_t bytes = 0;
  for (auto event = events_.begin(); event != events_.end() && bytes < kMostBytesPerRead; ++event) {
    *response.add_events() = *event;
    bytes += weight_of(*event);
  }
  reader_.send(response);
}

bool Relay::client_is_there() const { return steady_now() - last_heard_ < limits_.client_silence; }

}  // namespace heddle::cli
