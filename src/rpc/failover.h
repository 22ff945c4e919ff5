#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "rpc/channel.h"

namespace heddle::rpc {

// Makes a call to whichever of several servers leads. The call must be safe to repeat.
//
// It goes first to the server that answered last. If that fails, stands by or is slow, the others
// get it too, and the first real answer counts. So a leader that has gone silent costs no timeout,
// and one that is only busy is not given up. If none leads, the error is a kTransport with the
// cause for each. For the loop's thread alone.
void call_the_leader(std::shared_ptr<Channels> channels, std::string method, std::string request,
                     Client::Callback<std::string_view> done);

}  // namespace heddle::rpc
