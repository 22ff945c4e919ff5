#include "store/memos.h"

#include "store/state.pb.h"

namespace heddle::store {
namespace {

void put_key(const protocol::MasterKey& key, stored::Keys::Key& out) {
  out.set_id(key.id());
  out.set_bytes(key.bytes());
}

}  // namespace

std::string to_memo(const StoredKeys& keys) {
  stored::Keys out;
  put_key(keys.keys.current, *out.mutable_current());
  if (keys.keys.next) {
    put_key(*keys.keys.next, *out.mutable_next());
  }
  out.set_rolled(epoch_ms(keys.rolled));
  return out.SerializeAsString();
}

Result<StoredKeys> read_keys(const std::string& memo) {
  stored::Keys in;
  if (!in.ParseFromString(memo) || in.current().bytes().empty()) {
    return fail("a record of keys is damaged");
  }
  StoredKeys read{.keys = {.current = {in.current().id(), in.current().bytes()}},
                  .rolled = from_epoch_ms(in.rolled())};
  if (in.has_next()) {
    read.keys.next.emplace(in.next().id(), in.next().bytes());
  }
  return read;
}

std::string to_memo(const config::QueueEdits& edits) {
  stored::QueueEdits out;
  out.set_version(edits.version);
  for (const auto& [key, edit] : edits.by_key) {
    stored::QueueEdits::Edit& written = *out.add_edits();
    written.set_key(key);
    written.set_value(edit.value);
    written.set_in_file(edit.in_file);
    written.set_user(edit.user);
    written.set_time(epoch_ms(edit.time));
  }
  return out.SerializeAsString();
}

Result<config::QueueEdits> read_queue_edits(const std::string& memo) {
  stored::QueueEdits in;
  if (!in.ParseFromString(memo)) {
    return fail("the record of queue edits is damaged");
  }
  config::QueueEdits edits{.version = in.version()};
  for (const stored::QueueEdits::Edit& edit : in.edits()) {
    edits.by_key[edit.key()] = {edit.value(), edit.in_file(), edit.user(),
                                from_epoch_ms(edit.time())};
  }
  return edits;
}

}  // namespace heddle::store
