find_package(Boost REQUIRED)
find_package(CURL REQUIRED)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
heddle_protos(node)
heddle_room(node
  ROOMS access config hdfs protocol rpc web model
  PRIVATE heddle_node_protos Boost::headers nlohmann_json::nlohmann_json ZLIB::ZLIB
  EXCLUDE "/src/node/(supervisor|localizer)/")
target_sources(heddle_node PRIVATE localizer/contract.cc)

# The node finds these two programs beside the running executable.
function(heddle_node_program name)
  add_executable(${name} ${ARGN} system/identity.cc)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${name} PRIVATE ${HEDDLE_WARNINGS})
  add_dependencies(heddle_node ${name})
endfunction()

heddle_node_program(heddle-supervisor supervisor/main.cc system/process_table.cc)
# Every container waits for it to load, so it loads the C library and no other.
target_link_options(heddle-supervisor PRIVATE -static-libstdc++ -static-libgcc)

file(GLOB localizer_sources CONFIGURE_DEPENDS localizer/*.cc)
heddle_node_program(heddle-localizer ${localizer_sources} system/folder.cc)
target_link_libraries(heddle-localizer
  PRIVATE heddle_hdfs CURL::libcurl LibArchive::LibArchive)

if(TARGET node_test)
  target_compile_definitions(node_test PRIVATE
    HEDDLE_SUPERVISOR="$<TARGET_FILE:heddle-supervisor>"
    HEDDLE_LOCALIZER="$<TARGET_FILE:heddle-localizer>"
    HEDDLE_NODE_SAMPLES="${PROJECT_SOURCE_DIR}/tests/unit/node/samples")
  target_link_libraries(node_test PRIVATE LibArchive::LibArchive)
endif()
