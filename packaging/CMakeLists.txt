install(FILES allot-agent.service allot-controller.service allot-jobs.service DESTINATION lib/systemd/system)
