find_package(LibXml2 REQUIRED)
heddle_room(config ROOMS model PRIVATE LibXml2::LibXml2)
