#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "rpc/mailbox.h"

namespace heddle::rpc {

// One caller's part of one network thread, over all its connections to a port. In each round of the
// thread it may begin a few calls and have one deferred reply built, so a flood delays only its
// sender, and puts only those few calls before whoever answers them. For that thread alone.
class Share : public std::enable_shared_from_this<Share> {
 public:
  Share(std::shared_ptr<Mailbox> mailbox, std::size_t places)
      : mailbox_(std::move(mailbox)), places_(places) {}

  // Takes a place for a call, if one is free.
  [[nodiscard]] bool begin_call();

  // The place is free from the caller's next turn on.
  void end_call();

  // Runs `resume` once a place is free, after those that waited before it.
  void await_place(Mailbox::Task resume);

  // Runs `build`, which is to end a call, at once or in a later turn.
  void build_reply(Mailbox::Task build);

 private:
  void ask_for_turn();
  void take_turn();

  std::shared_ptr<Mailbox> mailbox_;
  std::size_t places_;
  std::size_t taken_ = 0;
  std::size_t ended_ = 0;  // of those, since the last turn
  std::deque<Mailbox::Task> waiting_;
  std::deque<Mailbox::Task> unbuilt_;
  bool is_turn_due_ = false;
};

// A port's shares. Each lasts while its caller has a connection or an unanswered call, so hanging
// up gains a caller nothing. Any thread may call it.
class Shares : public std::enable_shared_from_this<Shares> {
 public:
  std::shared_ptr<Share> of(const std::string& caller, const std::shared_ptr<Mailbox>& mailbox,
                            std::size_t places);

 private:
  using Key = std::pair<const Mailbox*, std::string>;

  void forget(const Key& key);

  std::mutex mutex_;
  std::map<Key, std::weak_ptr<Share>> shares_;
};

}  // namespace heddle::rpc
