find_package(CLI11 REQUIRED)
heddle_protos(cli)
heddle_room(cli
  ROOMS access config model protocol rpc manager node
  PRIVATE heddle_cli_protos CLI11::CLI11
  EXCLUDE "/main\\.cc$")

add_executable(heddle main.cc)
target_compile_options(heddle PRIVATE ${HEDDLE_WARNINGS})
target_link_libraries(heddle PRIVATE heddle_cli)
