# protoc-c is deprecated. It is protoc with the plugin built in, and may be all that is installed.
find_program(PROTOC_GEN_C protoc-gen-c REQUIRED)
find_program(PROTOC_C NAMES protoc protoc-c REQUIRED)

# Makes a static library of the .proto files, which are named from the folder `root` and may import
# the API.
function(add_messages name root)
    set(generated ${PROJECT_BINARY_DIR}/generated)
    list(TRANSFORM ARGN REPLACE "(.+)\\.proto" "${generated}/\\1.pb-c.c" OUTPUT_VARIABLE sources)
    list(TRANSFORM ARGN REPLACE "(.+)\\.proto" "${generated}/\\1.pb-c.h" OUTPUT_VARIABLE headers)
    list(TRANSFORM ARGN PREPEND ${root}/ OUTPUT_VARIABLE protos)
    file(MAKE_DIRECTORY ${generated})
    add_custom_command(OUTPUT ${sources} ${headers}
        COMMAND ${PROTOC_C} --proto_path=${root} --proto_path=${PROJECT_SOURCE_DIR}/proto
            --c_out=${generated} ${protos}
        DEPENDS ${protos})
    add_library(${name} STATIC ${sources})
    target_compile_options(${name} PRIVATE -w)
    target_include_directories(${name} SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
    target_link_libraries(${name} PUBLIC PkgConfig::PROTOBUF_C)
endfunction()
