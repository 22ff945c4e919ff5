#include "protocol/convert.h"

#include <gmock/gmock.h>

#include "protocol/faults.h"

namespace heddle::protocol {
namespace {

ResourceTypes types_with_disk() {
  ResourceTypes types;
  EXPECT_TRUE(types.add({"disk", "Mi"}));
  return types;
}

proto::Resource asking_for(const std::string& type, std::int64_t amount, const std::string& units) {
  proto::Resource resource;
  resource.set_memory(512);
  auto& entry = *resource.add_resource_value_map();
  entry.set_key(type);
  entry.set_value(amount);
  entry.set_units(units);
  return resource;
}

TEST(Convert, IdsAndResourcesComeBackUnchanged) {
  const ContainerId id{{{1'700'000'000'000, 6}, 2}, std::int64_t{3} << 40 | 7};
  proto::ContainerId wire_id;
  write(id, wire_id);
  EXPECT_EQ(read(wire_id), id);

  const Resources resources{{2048, 3, 99}};
  proto::Resource wire_resources;
  write(resources, types_with_disk(), wire_resources);
  EXPECT_EQ(read(wire_resources, types_with_disk()).value(), resources);
}

TEST(Convert, AmountsTakeTheClustersUnits) {
  const ResourceTypes types = types_with_disk();
  EXPECT_EQ(read(asking_for("disk", 2, "Gi"), types).value(), (Resources{{512, 0, 2048}}));
  EXPECT_EQ(read(asking_for("memory-mb", 1, "Gi"), types).value().memory_mb(), 512);
  EXPECT_TRUE(read(asking_for("gpu", 0, ""), types));
  EXPECT_TRUE(read(asking_for("gpu", 1, ""), types, UnknownTypes::kIgnore));
}

TEST(Convert, ImpossibleAmountsAreRefused) {
  std::vector<proto::Resource> bad{asking_for("disk", -1, "Mi"),
                                   asking_for("disk", INT64_MAX, "Ti"),
                                   asking_for("disk", 1, "furlongs"), asking_for("gpu", 1, "")};
  bad.emplace_back().set_memory(-1);
  bad.emplace_back().set_memory(INT64_MAX);
  bad.emplace_back().set_virtual_cores(-1);
  for (const auto& resource : bad) {
    EXPECT_EQ(read(resource, types_with_disk()).error().kind, FaultKind::kInvalidResourceRequest);
  }
}

TEST(Faults, KeepTheirKindAcrossTheWire) {
  proto::SerializedException exception;
  write(Fault{FaultKind::kInvalidRelease, "not yours"}, exception);
  EXPECT_EQ(exception.class_name(),
            "org.apache.hadoop.yarn.exceptions.InvalidContainerReleaseException");
  EXPECT_EQ(read(exception).kind, FaultKind::kInvalidRelease);
  exception.set_class_name("java.lang.Surprise");
  EXPECT_EQ(read(exception).kind, FaultKind::kRefused);
}

}  // namespace
}  // namespace heddle::protocol
