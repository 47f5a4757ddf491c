pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET GLOBAL libprotobuf-c)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
pkg_check_modules(OPENSSL REQUIRED IMPORTED_TARGET GLOBAL openssl>=3)
find_program(PROTOC_C protoc-c REQUIRED)

file(GLOB protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} fairshare/v1/*.proto)
set(generated ${PROJECT_BINARY_DIR}/generated)
list(TRANSFORM protos REPLACE "(.+)\\.proto" "${generated}/\\1.pb-c.c" OUTPUT_VARIABLE sources)
list(TRANSFORM protos REPLACE "(.+)\\.proto" "${generated}/\\1.pb-c.h" OUTPUT_VARIABLE headers)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${sources} ${headers}
    COMMAND ${PROTOC_C} --proto_path=. --c_out=${generated} ${protos}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    DEPENDS ${protos})

# Static, so that a program keeps the structs that it was built with when the API gains fields.
add_library(messages STATIC ${sources})
set_target_properties(messages PROPERTIES
    OUTPUT_NAME fairshare-messages POSITION_INDEPENDENT_CODE ON)
target_compile_options(messages PRIVATE -w)
target_include_directories(messages SYSTEM PUBLIC ${generated})
target_link_libraries(messages PUBLIC PkgConfig::PROTOBUF_C)

file(GLOB codec_sources CONFIGURE_DEPENDS codec/*.c)
add_library(codec STATIC ${codec_sources})
target_link_libraries(codec PUBLIC messages PkgConfig::JANSSON PkgConfig::OPENSSL)

install(TARGETS messages)
install(FILES ${headers} ${protos} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/fairshare/v1)
