#include "sim/faults/world.h"

#include <utility>

namespace heddle::sim::faults {

using namespace std::chrono_literals;

World::World(std::uint64_t seed, Narrator narrator)
    : random_(seed), narrator_(std::move(narrator)), odds_of_trouble_(10 << below(6)) {}

void World::calm_down() {
  tell("the faults stop");
  is_calm_ = true;
  split_until_ = now_;
}

void World::after(Duration delay, const Life& life, Action action) {
  after(delay, [alive = std::weak_ptr(life), act = std::move(action)] {
    if (!alive.expired()) {
      act();
    }
  });
}

void World::send(Host from, Host to, const Action& arrive) {
  if (!reaches(from, to) || mishap(odds_of_trouble_)) {
    return;
  }
  after(up_to(mishap(odds_of_trouble_) ? 4s : 5ms), arrive);
  if (mishap(odds_of_trouble_)) {
    after(up_to(2s), arrive);
  }
}

bool World::reaches(Host from, Host to) const {
  return now_ >= split_until_ || ((sides_ >> from) & 1U) == ((sides_ >> to) & 1U);
}

void World::split(Duration length) {
  sides_ = one_in(2) ? random_() : std::uint64_t{1} << below(8);
  split_until_ = now_ + length;
  tell("the network splits as {:08b} for {}", sides_ & 0xffU, describe(length));
}

void World::step() {
  auto next = agenda_.extract(agenda_.begin());
  now_ = next.key();
  next.mapped()();
}

}  // namespace heddle::sim::faults
