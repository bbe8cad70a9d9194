allot_library(allot_cli_sbatch allot_cli_job_options)

allot_program(allot-sbatch QUICK_START allot_cli_sbatch)
allot_slurm_command(sbatch allot-sbatch)

# Like `allot`, it has no privilege and holds no secret.
find_library(STATIC_LIBC libc.a)
if(CMAKE_BUILD_TYPE STREQUAL Release AND STATIC_LIBC AND NOT ALLOT_SANITIZE)
  target_link_options(allot-sbatch PRIVATE -static)
  # A static glibc cannot be trusted with the site's name service, so any use of that fails to link.
  foreach(function getpwnam getpwnam_r getpwuid getpwuid_r getgrnam getgrnam_r getgrgid getgrgid_r getgrouplist
          getaddrinfo getnameinfo)
    target_link_options(allot-sbatch PRIVATE LINKER:--wrap=${function})
  endforeach()
endif()
