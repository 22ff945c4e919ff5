find_package(Boost REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *_targets.cc target.cc)
add_library(heddle_fuzz_targets STATIC ${sources})
target_include_directories(heddle_fuzz_targets PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(heddle_fuzz_targets PRIVATE
  HEDDLE_UNIT_TESTS="${PROJECT_SOURCE_DIR}/tests/unit")
target_compile_options(heddle_fuzz_targets PUBLIC ${HEDDLE_WARNINGS} -O0)
target_link_libraries(heddle_fuzz_targets
  PUBLIC heddle_base
  PRIVATE heddle_manager heddle_node heddle_rpc_protos Boost::headers nlohmann_json::nlohmann_json
          ZLIB::ZLIB)

# libFuzzer brings the program's main().
add_library(heddle_fuzz_entry OBJECT fuzzer.cc)
target_link_libraries(heddle_fuzz_entry PUBLIC heddle_fuzz_targets)
add_executable(heddle-fuzz EXCLUDE_FROM_ALL)
target_link_libraries(heddle-fuzz PRIVATE heddle_fuzz_entry)
target_link_options(heddle-fuzz PRIVATE -fsanitize=fuzzer)

add_executable(fuzz_test replay_test.cc)
set_target_properties(fuzz_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
target_link_libraries(fuzz_test PRIVATE heddle_fuzz_targets GTest::gmock_main)
add_test(NAME fuzz COMMAND fuzz_test)
