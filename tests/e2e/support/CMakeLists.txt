# It is loaded before a sanitizer's runtime is ready, so it must not use one.
add_library(shifted_clock MODULE shifted_clock.c)
target_compile_options(shifted_clock PRIVATE -fno-sanitize=all)
target_link_options(shifted_clock PRIVATE -fno-sanitize=all)
