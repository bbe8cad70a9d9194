install(FILES allot-agent.service allot-controller.service DESTINATION lib/systemd/system)
