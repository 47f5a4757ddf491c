# Finds the libraries: first those of libfairshare, then the further ones of the programs.
find_package(PkgConfig REQUIRED)

# Sets NAME_FOUND, which may be left in the cache from before the option was turned off.
macro(find_optional_library name module)
    if(FAIRSHARED_WITH_${name})
        pkg_check_modules(${name} IMPORTED_TARGET ${module})
    else()
        unset(${name}_FOUND CACHE)
        set(${name}_FOUND FALSE)
    endif()
endmacro()

# Links the target with those of the named libraries that were found, and defines HAVE_NAME.
function(link_optional_libraries target)
    foreach(name IN LISTS ARGN)
        if(${name}_FOUND)
            target_link_libraries(${target} PRIVATE PkgConfig::${name})
            target_compile_definitions(${target} PRIVATE HAVE_${name})
        endif()
    endforeach()
endfunction()

find_package(OpenSSL 3 REQUIRED)
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
pkg_check_modules(INIH REQUIRED IMPORTED_TARGET inih)
find_path(UTHASH_INCLUDE_DIR utlist.h REQUIRED)
include_directories(SYSTEM ${UTHASH_INCLUDE_DIR})
find_optional_library(MUNGE munge)

if(NOT FAIRSHARED_PROGRAMS)
    return()
endif()

find_package(Threads REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(LIBEVENT REQUIRED IMPORTED_TARGET libevent_core>=2.1 libevent_extra
    libevent_openssl)
pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.75 gnutls)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.38)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
find_library(CSV_LIBRARY csv REQUIRED)
find_optional_library(SYSTEMD libsystemd)
if(FAIRSHARED_WITH_SLURM)
    find_path(SLURM_INCLUDE_DIR slurm/slurm.h)
    find_library(SLURM_LIBRARY slurm)
endif()
