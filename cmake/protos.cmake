find_package(Protobuf REQUIRED)

# heddle_protos(ROOM)
#
# Makes the library heddle_ROOM_protos from the .proto files in and below the calling folder. The
# code for src/ROOM/x.proto is included as "ROOM/x.pb.h".
function(heddle_protos room)
  file(GLOB_RECURSE protos CONFIGURE_DEPENDS *.proto)
  set(generated ${CMAKE_BINARY_DIR}/generated)
  foreach(proto ${protos})
    cmake_path(RELATIVE_PATH proto OUTPUT_VARIABLE stem)
    cmake_path(REMOVE_EXTENSION stem)
    list(APPEND outputs ${generated}/${room}/${stem}.pb.cc ${generated}/${room}/${stem}.pb.h)
  endforeach()
  file(MAKE_DIRECTORY ${generated})
  add_custom_command(
    OUTPUT ${outputs}
    COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR}/src --cpp_out ${generated} ${protos}
    DEPENDS ${protos}
    COMMENT "Generating the messages of ${room}")

  add_library(heddle_${room}_protos STATIC ${outputs})
  add_dependencies(generated heddle_${room}_protos)
  target_include_directories(heddle_${room}_protos SYSTEM PUBLIC ${generated})
  target_link_libraries(heddle_${room}_protos PUBLIC protobuf::libprotobuf-lite)
endfunction()
