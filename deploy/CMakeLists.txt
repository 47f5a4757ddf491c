# Everything that `cmake --install` installs: first the library, then the programs.
include(CMakePackageConfigHelpers)
include(${PROJECT_SOURCE_DIR}/cmake/install_template.cmake)

install(TARGETS fairshare fairshare_messages EXPORT fairshare-targets
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${PROJECT_SOURCE_DIR}/client/libfairshare/include/fairshare.h TYPE INCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/proto/fairshare ${PROJECT_BINARY_DIR}/generated/fairshare
    DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} FILES_MATCHING PATTERN *.proto PATTERN *.h)
install_template(fairshare.pc.in ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/fairshare)
write_basic_package_version_file(fairshare-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT fairshare-targets NAMESPACE fairshare:: DESTINATION ${package_folder})
install(FILES fairshare-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/fairshare-config-version.cmake
    DESTINATION ${package_folder})

if(NOT FAIRSHARED_PROGRAMS)
    return()
endif()

install(TARGETS fairshared fsctl)

# Only a daemon that was built with libsystemd can say when it is ready, or feed a watchdog.
if(SYSTEMD_FOUND)
    install(CODE "set(SERVICE_TYPE notify)")
    install(CODE "set(WATCHDOG_TIME 5min)")
else()
    install(CODE "set(SERVICE_TYPE exec)")
    install(CODE "set(WATCHDOG_TIME 0)")
endif()
install_template(fairshared.service.in lib/systemd/system)
if(TARGET fairshared-slurm)
    install(TARGETS fairshared-slurm)
    install_template(fairshared-slurm.service.in lib/systemd/system)
endif()
install_template(fairshared-jeopardy.service.in lib/systemd/system)
install(FILES fairshared-jeopardy.timer DESTINATION lib/systemd/system)
install_template(fairshared-jeopardy.cron.in ${CMAKE_INSTALL_DOCDIR}/examples)
install(DIRECTORY examples ${PROJECT_SOURCE_DIR}/client/examples TYPE DOC)
install(FILES fairshared.sysusers DESTINATION lib/sysusers.d RENAME fairshared.conf)

# A site's own config files are never replaced.
foreach(name fairshared.conf client.conf)
    install(CODE "set(config \"${CMAKE_CURRENT_SOURCE_DIR}/${name}\")")
    install(CODE [[
        set(folder "${CMAKE_INSTALL_FULL_SYSCONFDIR}/fairshared")
        get_filename_component(name "${config}" NAME)
        if(NOT EXISTS "$ENV{DESTDIR}${folder}/${name}")
            file(INSTALL "${config}" DESTINATION "${folder}")
        endif()]])
endforeach()

install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC PATTERN man EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/CHANGELOG.md TYPE DOC)
if(TARGET reference)
    set(reference ${PROJECT_BINARY_DIR}/client/fsctl/reference)
    install(FILES ${reference}/fsctl.bash RENAME fsctl
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
    install(DIRECTORY ${reference}/man/ TYPE MAN)
endif()
