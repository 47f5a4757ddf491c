add_executable(fairshared-faulty main.c faulty_vfs.c)
target_link_libraries(fairshared-faulty PRIVATE daemon)
