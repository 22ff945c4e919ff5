# What is installed, and the packages. No file names the prefix, so the tree may be moved.

# The node finds its helpers beside the real program.
install(TARGETS heddle heddle-supervisor heddle-localizer DESTINATION libexec/heddle)
file(CREATE_LINK ../libexec/heddle/heddle ${CMAKE_CURRENT_BINARY_DIR}/heddle SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/heddle DESTINATION bin)

set(made ${CMAKE_CURRENT_BINARY_DIR}/made)
file(MAKE_DIRECTORY ${made})
add_custom_command(
  OUTPUT ${made}/heddle ${made}/_heddle ${made}/heddle.1.gz
  COMMAND heddle completion bash > heddle
  COMMAND heddle completion zsh > _heddle
  COMMAND heddle manual > heddle.1
  COMMAND gzip -9nf heddle.1
  DEPENDS heddle
  WORKING_DIRECTORY ${made}
  COMMENT "Writing the completions and the man page")
add_custom_target(manual ALL DEPENDS ${made}/heddle.1.gz)
install(FILES ${made}/heddle.1.gz DESTINATION share/man/man1)
install(FILES ${made}/heddle DESTINATION share/bash-completion/completions)
# Debian's zsh looks in the first below /usr, and in the second below /usr/local.
install(FILES ${made}/_heddle DESTINATION share/zsh/vendor-completions)
install(FILES ${made}/_heddle DESTINATION share/zsh/site-functions)

install(DIRECTORY systemd/ DESTINATION lib/systemd/system)
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME heddle.conf)
install(DIRECTORY conf DESTINATION share/heddle)
install(FILES grafana-dashboard.json DESTINATION share/heddle)
install(DIRECTORY ../docs/ DESTINATION share/doc/heddle)
install(FILES ../CHANGELOG.md DESTINATION share/doc/heddle)
install(FILES ../LICENSE DESTINATION share/doc/heddle RENAME copyright)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME heddle)
set(CPACK_PACKAGE_CONTACT "Heddle's maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Apache Hadoop YARN as one native program")
set(CPACK_PACKAGE_FILE_NAME heddle-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "The manager, the node and the command line of a YARN cluster.\nIt needs no Java.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# SASL loads DIGEST-MD5 at run time, where dpkg-shlibdeps cannot see it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "libsasl2-modules, systemd | systemd-standalone-sysusers | systemd-sysusers")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
