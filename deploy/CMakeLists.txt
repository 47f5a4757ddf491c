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
    install_template(fairshared-slurm.service.in lib/systemd/system)
endif()
install_template(fairshared-jeopardy.service.in lib/systemd/system)
install(FILES fairshared-jeopardy.timer DESTINATION lib/systemd/system)
install_template(fairshared-jeopardy.cron.in ${CMAKE_INSTALL_DOCDIR}/examples)
install(DIRECTORY examples TYPE DOC)
install(FILES fairshared.sysusers DESTINATION lib/sysusers.d RENAME fairshared.conf)

# A site's own config file is never replaced.
install(CODE "set(config \"${CMAKE_CURRENT_SOURCE_DIR}/fairshared.conf\")")
install(CODE [[
    set(folder "${CMAKE_INSTALL_FULL_SYSCONFDIR}/fairshared")
    if(NOT EXISTS "$ENV{DESTDIR}${folder}/fairshared.conf")
        file(INSTALL "${config}" DESTINATION "${folder}")
    endif()]])

install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
