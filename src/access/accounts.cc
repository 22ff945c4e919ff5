#include "access/accounts.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <cerrno>

namespace heddle::access {
namespace {

// Calls one of the get*_r functions with a buffer that grows until the entry fits.
template <class Entry, class Key, class Convert>
auto look_up_entry(int (*get)(Key, Entry*, char*, std::size_t, Entry**), Key key, Convert convert) {
  Entry entry{};
  Entry* found = nullptr;
  std::vector<char> buffer(1024);
  while (get(key, &entry, buffer.data(), buffer.size(), &found) == ERANGE) {
    buffer.resize(buffer.size() * 4);
  }
  return found != nullptr ? std::optional(convert(entry)) : std::nullopt;
}

Account account_from(const passwd& entry) { return {entry.pw_name, entry.pw_uid, entry.pw_gid}; }

}  // namespace

std::optional<Account> find_account(const std::string& name) {
  if (name.contains('\0')) {
    return std::nullopt;
  }
  return look_up_entry(::getpwnam_r, name.c_str(), account_from);
}

std::optional<Account> find_account(uid_t uid) {
  return look_up_entry(::getpwuid_r, uid, account_from);
}

Account current_account() {
  const uid_t uid = ::geteuid();
  return find_account(uid).value_or(Account{std::to_string(uid), uid, ::getegid()});
}

std::vector<std::string> group_names(const Account& account) {
  std::vector<gid_t> ids;
  int count = 32;
  do {
    ids.resize(count);
  } while (::getgrouplist(account.name.c_str(), account.gid, ids.data(), &count) < 0);
  ids.resize(count);

  std::vector<std::string> names;
  for (const gid_t id : ids) {
    const auto name_of = [](const group& entry) { return std::string(entry.gr_name); };
    if (auto name = look_up_entry(::getgrgid_r, id, name_of)) {
      names.push_back(*std::move(name));
    }
  }
  return names;
}

}  // namespace heddle::access
