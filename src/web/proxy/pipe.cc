#include "web/proxy/pipe.h"

namespace heddle::web {
namespace {

constexpr std::size_t kMaxHeldBytes = 128 << 10;

}  // namespace

std::move_only_function<void(PartReceiver)> Pipe::outlet() {
  auto abandon = [owner = shared_from_this()](Pipe* pipe) {
    const std::scoped_lock lock(pipe->mutex_);
    pipe->is_abandoned_ = true;
    pipe->has_room_.notify_one();
  };
  return [pipe = std::unique_ptr<Pipe, decltype(abandon)>(this, abandon)](PartReceiver receiver) {
    std::unique_lock lock(pipe->mutex_);
    pipe->receiver_ = std::move(receiver);
    pipe->pass_on(std::move(lock));
  };
}

bool Pipe::put(std::string_view bytes, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  has_room_.wait(lock, stop,
                 [this] { return is_abandoned_ || held_.bytes.size() < kMaxHeldBytes; });
  if (is_abandoned_ || stop.stop_requested()) {
    return false;
  }
  held_.bytes += bytes;
  pass_on(std::move(lock));
  return true;
}

void Pipe::finish(Part::Sequel sequel) {
  std::unique_lock lock(mutex_);
  held_.sequel = sequel;
  pass_on(std::move(lock));
}

bool Pipe::is_abandoned() {
  const std::scoped_lock lock(mutex_);
  return is_abandoned_;
}

void Pipe::pass_on(std::unique_lock<std::mutex> lock) {
  if (!receiver_ || (held_.bytes.empty() && held_.sequel == Part::Sequel::kMore)) {
    return;
  }
  PartReceiver receiver = std::exchange(receiver_, nullptr);
  Part part = std::exchange(held_, {});
  has_room_.notify_one();
  lock.unlock();
  receiver(std::move(part));
}

}  // namespace heddle::web
