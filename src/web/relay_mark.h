#pragma once

namespace heddle::web {

// The header on each request that a daemon makes at a user's word. Such a request comes from a
// trusted machine or account, so every Heddle server refuses it, whatever name, address or redirect
// has led it there.
inline constexpr const char* kRelayMark = "x-heddle-relayed";

}  // namespace heddle::web
