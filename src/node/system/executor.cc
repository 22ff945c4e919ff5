#include "node/system/executor.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include <algorithm>
#include <thread>
#include <vector>

namespace heddle::node {
namespace {

namespace asio = boost::asio;

// Asio's view of a descriptor that is not Asio's to close.
struct Borrowed : asio::posix::stream_descriptor {
  Borrowed(asio::io_context& context, int fd) : asio::posix::stream_descriptor(context, fd) {}
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;
  ~Borrowed() { release(); }
};

}  // namespace

struct Executor::Threads {
  asio::io_context context;
  asio::executor_work_guard<asio::io_context::executor_type> keep_running{context.get_executor()};
  std::vector<std::jthread> running;
};

Executor::Executor(int threads) : threads_(std::make_unique<Threads>()) {
  for (int count = 0; count < threads; ++count) {
    threads_->running.emplace_back([this] { threads_->context.run(); });
  }
}

Executor::~Executor() { stop(); }

void Executor::post(Task task) { asio::post(threads_->context, std::move(task)); }

void Executor::after(Duration delay, Task task) {
  // Far enough to mean "never", and near enough for a timer that counts nanoseconds.
  delay = std::min<Duration>(delay, std::chrono::years(100));
  auto timer = std::make_unique<asio::steady_timer>(threads_->context, delay);
  asio::steady_timer& waiting = *timer;
  waiting.async_wait(
      [timer = std::move(timer), task = std::move(task)](const auto&) mutable { task(); });
}

void Executor::when_readable(const UniqueFd& fd, Task task) {
  auto descriptor = std::make_unique<Borrowed>(threads_->context, fd.get());
  Borrowed& waiting = *descriptor;
  waiting.async_wait(
      Borrowed::wait_read,
      [task = std::move(task), descriptor = std::move(descriptor)](const auto&) mutable {
        descriptor.reset();
        task();
      });
}

void Executor::stop() {
  threads_->context.stop();
  threads_->running.clear();
}

}  // namespace heddle::node
