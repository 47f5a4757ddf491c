add_executable(library-driver driver.c)
target_link_libraries(library-driver PRIVATE fairshare codec)
