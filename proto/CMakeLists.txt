file(GLOB protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} fairshare/v1/*.proto)

# Static, so that a program keeps the structs that it was built with when the API gains fields.
add_messages(fairshare_messages ${CMAKE_CURRENT_SOURCE_DIR} ${protos})
set_target_properties(fairshare_messages PROPERTIES
    OUTPUT_NAME fairshare-messages EXPORT_NAME messages POSITION_INDEPENDENT_CODE ON)

if(FAIRSHARED_PROGRAMS)
    file(GLOB codec_sources CONFIGURE_DEPENDS codec/*.c)
    add_library(codec STATIC ${codec_sources})
    target_link_libraries(codec PUBLIC common fairshare_messages PkgConfig::JANSSON OpenSSL::SSL)
endif()
