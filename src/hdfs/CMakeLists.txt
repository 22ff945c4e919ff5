find_package(Boost REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
heddle_protos(hdfs)
heddle_room(hdfs ROOMS config rpc PRIVATE heddle_hdfs_protos Boost::headers PkgConfig::isal)

# For the tests against a real HDFS.
add_executable(test-files EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/support/files.cc)
target_compile_options(test-files PRIVATE ${HEDDLE_WARNINGS})
target_link_libraries(test-files PRIVATE heddle_hdfs)
