# heddle_embed_ui(TARGET)
#
# Bundles the folder ui/ and adds it to TARGET, as the function of src/web/ui/assets.h.
function(heddle_embed_ui target)
  find_program(ESBUILD esbuild REQUIRED)
  set(source ${PROJECT_SOURCE_DIR}/ui)
  set(bundle ${CMAKE_BINARY_DIR}/generated/ui)
  set(embedded ${CMAKE_BINARY_DIR}/generated/ui_bundle.cc)
  file(GLOB_RECURSE inputs CONFIGURE_DEPENDS ${source}/*)
  add_custom_command(
    OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${bundle}
    COMMAND ${CMAKE_COMMAND} -E copy_directory ${source}/static ${bundle}
    COMMAND ${ESBUILD} manager=src/manager.tsx viewer=src/viewer.tsx style=styles/style.css
            --bundle --minify --target=es2020 --log-level=warning --outdir=${bundle}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${bundle} -DOUTPUT=${embedded}
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${inputs} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    WORKING_DIRECTORY ${source}
    COMMENT "Bundling the web UI"
    VERBATIM)
  target_sources(${target} PRIVATE ${embedded})
  set_source_files_properties(${embedded} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
