file(GLOB sources CONFIGURE_DEPENDS support/*.c targets/*.c)
add_library(fuzz_targets STATIC ${sources} ../unit/support/snapshot.c)
target_link_libraries(fuzz_targets PUBLIC daemon simulator)
target_link_options(fuzz_targets PUBLIC LINKER:--wrap=getsockopt)
target_compile_definitions(fuzz_targets PRIVATE
    FUZZ_SITE_PATH="${CMAKE_CURRENT_SOURCE_DIR}/site.json")

add_executable(fuzz-short short.c)
target_link_libraries(fuzz-short PRIVATE fuzz_targets)

# Only clang can link this one; see the script `run`.
add_executable(fuzz-long EXCLUDE_FROM_ALL long.c)
target_link_libraries(fuzz-long PRIVATE fuzz_targets)
target_link_options(fuzz-long PRIVATE -fsanitize=fuzzer)

file(GLOB targets CONFIGURE_DEPENDS targets/*.c)
foreach(file IN LISTS targets)
    get_filename_component(target ${file} NAME_WE)
    add_test(NAME fuzz_${target}
        COMMAND fuzz-short ${target} ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${target})
endforeach()
