cmake_minimum_required(VERSION 3.20)
project(fairshared VERSION 0.1.0 LANGUAGES C)

option(FAIRSHARED_TESTS "Build the unit tests and the benchmark" OFF)
option(FAIRSHARED_WERROR "Treat warnings as errors" OFF)
option(FAIRSHARED_SANITIZE "Build with ASan and UBSan, both fatal" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE FAIRSHARED_VERSION="${PROJECT_VERSION}"
    FAIRSHARED_SOCKET="/run/fairshared/fairshared.sock")
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes
    -Wmissing-prototypes -Wvla -fstack-protector-strong)
if(FAIRSHARED_WERROR)
    add_compile_options(-Werror)
endif()
if(FAIRSHARED_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
endif()

include(deploy/install.cmake)

add_subdirectory(lib)
add_subdirectory(proto)
add_subdirectory(schema)
add_subdirectory(daemon)
add_subdirectory(client)
add_subdirectory(deploy)
if(FAIRSHARED_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
