#include "rpc/share.h"

namespace heddle::rpc {
namespace {

void run_first(std::deque<Mailbox::Task>& tasks) {
  Mailbox::Task first = std::move(tasks.front());
  tasks.pop_front();
  first();
}

}  // namespace

bool Share::begin_call() {
  if (taken_ == places_) {
    return false;
  }
  ++taken_;
  return true;
}

void Share::end_call() {
  ++ended_;
  ask_for_turn();
}

void Share::await_place(Mailbox::Task resume) {
  waiting_.push_back(std::move(resume));
  ask_for_turn();
}

void Share::build_reply(Mailbox::Task build) {
  if (const bool is_only_call = taken_ - ended_ == 1; is_only_call) {
    build();
    return;
  }
  unbuilt_.push_back(std::move(build));
  ask_for_turn();
}

void Share::ask_for_turn() {
  const bool has_work = !unbuilt_.empty() || (ended_ > 0 && !waiting_.empty());
  if (has_work && !std::exchange(is_turn_due_, true) &&
      !mailbox_->post([self = shared_from_this()] { self->take_turn(); })) {
    unbuilt_.clear();  // they hold this share
  }
}

void Share::take_turn() {
  if (!unbuilt_.empty()) {
    run_first(unbuilt_);
  }
  taken_ -= std::exchange(ended_, 0);
  while (taken_ < places_ && !waiting_.empty()) {
    run_first(waiting_);
  }
  is_turn_due_ = false;
  ask_for_turn();
}

std::shared_ptr<Share> Shares::of(const std::string& caller,
                                  const std::shared_ptr<Mailbox>& mailbox, std::size_t places) {
  const Key key{mailbox.get(), caller};
  const std::scoped_lock lock(mutex_);
  std::weak_ptr<Share>& known = shares_[key];
  std::shared_ptr<Share> share = known.lock();
  if (!share) {
    share = std::shared_ptr<Share>(new Share(mailbox, places),
                                   [self = shared_from_this(), key](Share* unused) {
                                     self->forget(key);
                                     delete unused;
                                   });
    known = share;
  }
  return share;
}

// Its caller may have come back meanwhile.
void Shares::forget(const Key& key) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = shares_.find(key); found != shares_.end() && found->second.expired()) {
    shares_.erase(found);
  }
}

}  // namespace heddle::rpc
