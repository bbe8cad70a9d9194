# A toolchain file for arm64, with Debian's cross compiler and the sysroot and QEMU that scripts/cross-test unpacks.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_SYSROOT ${ALLOT_SYSROOT})
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ALLOT_SYSROOT)
set(CMAKE_CROSSCOMPILING_EMULATOR ${ALLOT_SYSROOT}/../qemu-aarch64 -L ${ALLOT_SYSROOT})

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${ALLOT_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR} ${ALLOT_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig)
