#include "manager/ports.h"

#include <array>
#include <utility>

namespace heddle::manager {
namespace {

constexpr std::array<std::pair<ListeningSocket Ports::*, HostPort Addresses::*>, 5> kEachPort{{
    {&Ports::web, &Addresses::web},
    {&Ports::client, &Addresses::client},
    {&Ports::scheduler, &Addresses::scheduler},
    {&Ports::resource_tracker, &Addresses::resource_tracker},
    {&Ports::admin, &Addresses::admin},
}};

}  // namespace

Result<Ports> Ports::open(const Addresses& addresses) {
  Ports ports;
  for (const auto& [socket, address] : kEachPort) {
    ports.*socket = HEDDLE_TRY(ListeningSocket::open(addresses.*address));
  }
  return ports;
}

Result<Ports> Ports::share() const {
  Ports shared;
  for (const auto& [socket, address] : kEachPort) {
    shared.*socket = HEDDLE_TRY((this->*socket).share());
  }
  return shared;
}

Addresses Ports::addresses() const {
  Addresses addresses;
  for (const auto& [socket, address] : kEachPort) {
    addresses.*address = (this->*socket).address;
  }
  return addresses;
}

}  // namespace heddle::manager
