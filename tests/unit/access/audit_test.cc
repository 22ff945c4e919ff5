#include "access/audit.h"

#include <gtest/gtest.h>

namespace heddle::access {
namespace {

TEST(Audit, UsersTextCannotPassForAFieldOrALine) {
  const Act act{{"ann RESULT=SUCCESS", {.address = *IpAddress::parse("10.0.0.1")}},
                "Move Application Request",
                "ClientRMService",
                {{"QUEUENAME", "a=b\nUSER=root"}}};
  EXPECT_EQ(audit_line(act, "no"),
            R"(USER=ann RESULT\x3dSUCCESS IP=10.0.0.1 OPERATION=Move Application Request )"
            R"(TARGET=ClientRMService RESULT=FAILURE DESCRIPTION=no QUEUENAME=a=b\nUSER\x3droot)");
}

}  // namespace
}  // namespace heddle::access
