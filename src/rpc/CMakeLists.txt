find_package(Boost REQUIRED)
pkg_check_modules(sasl REQUIRED IMPORTED_TARGET libsasl2)
heddle_protos(rpc)
heddle_room(rpc PUBLIC protobuf::libprotobuf-lite PRIVATE heddle_rpc_protos Boost::headers PkgConfig::sasl)
