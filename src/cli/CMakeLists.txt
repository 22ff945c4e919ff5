find_package(CLI11 REQUIRED)
set(daemons)
set(excluded "main")
foreach(room manager node)
  if(TARGET heddle_${room})
    list(APPEND daemons ${room})
    add_compile_definitions(HEDDLE_HAS_${room})
  elseif(room STREQUAL manager)
    string(APPEND excluded "|resourcemanager|up")
  else()
    string(APPEND excluded "|nodemanager|up")
  endif()
endforeach()
heddle_protos(cli)
heddle_room(cli
  ROOMS access config model protocol rpc ${daemons}
  PRIVATE heddle_cli_protos CLI11::CLI11
  EXCLUDE "/(${excluded})\\.cc$")

add_executable(heddle main.cc)
target_compile_options(heddle PRIVATE ${HEDDLE_WARNINGS})
target_link_libraries(heddle PRIVATE heddle_cli)
