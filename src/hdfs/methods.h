#pragma once

#include "hdfs/datanode.pb.h"
#include "hdfs/namenode.pb.h"
#include "rpc/message.h"

namespace heddle::hdfs::method {

inline constexpr const char* kNameNodeProtocol = "org.apache.hadoop.hdfs.protocol.ClientProtocol";
inline constexpr const char* kDataNodeProtocol =
    "org.apache.hadoop.hdfs.protocol.ClientDatanodeProtocol";

#define HEDDLE_HDFS_METHOD(Name, wire_name) \
  inline constexpr rpc::Method<wire::Name##Request, wire::Name##Response> k##Name { wire_name }

HEDDLE_HDFS_METHOD(GetServerDefaults, "getServerDefaults");
HEDDLE_HDFS_METHOD(GetFileInfo, "getFileInfo");
HEDDLE_HDFS_METHOD(GetListing, "getListing");
HEDDLE_HDFS_METHOD(Mkdirs, "mkdirs");
HEDDLE_HDFS_METHOD(SetPermission, "setPermission");
HEDDLE_HDFS_METHOD(SetOwner, "setOwner");
HEDDLE_HDFS_METHOD(Rename2, "rename2");
HEDDLE_HDFS_METHOD(Delete, "delete");
HEDDLE_HDFS_METHOD(GetBlockLocations, "getBlockLocations");
HEDDLE_HDFS_METHOD(ReportBadBlocks, "reportBadBlocks");
HEDDLE_HDFS_METHOD(Create, "create");
HEDDLE_HDFS_METHOD(AddBlock, "addBlock");
HEDDLE_HDFS_METHOD(AbandonBlock, "abandonBlock");
HEDDLE_HDFS_METHOD(UpdateBlockForPipeline, "updateBlockForPipeline");
HEDDLE_HDFS_METHOD(UpdatePipeline, "updatePipeline");
HEDDLE_HDFS_METHOD(Complete, "complete");
HEDDLE_HDFS_METHOD(RenewLease, "renewLease");

HEDDLE_HDFS_METHOD(GetReplicaVisibleLength, "getReplicaVisibleLength");

#undef HEDDLE_HDFS_METHOD

}  // namespace heddle::hdfs::method
