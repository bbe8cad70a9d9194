# A toolchain file for glibc 2.28, with what scripts/package puts in ALLOT_TOOLS: conda-forge's compiler, sysroot and
# libraries in `conda`, and in `debian` the few files that conda-forge lacks.

set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ALLOT_TOOLS)
set(CMAKE_CXX_COMPILER ${ALLOT_TOOLS}/conda/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_PROGRAM_PATH ${ALLOT_TOOLS}/conda/bin)
set(CMAKE_FIND_ROOT_PATH ${ALLOT_TOOLS}/debian ${ALLOT_TOOLS}/conda)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(ENV{PKG_CONFIG_LIBDIR} ${ALLOT_TOOLS}/debian/lib/pkgconfig)

set(CMAKE_CXX_FLAGS_INIT "-isystem ${ALLOT_TOOLS}/debian/include -isystem ${ALLOT_TOOLS}/conda/include")
set(CMAKE_CXX_STANDARD_LIBRARIES "-pthread -ldl -lrt -lutil") # Part of libc only from 2.34.
set(CMAKE_BUILD_RPATH ${ALLOT_TOOLS}/conda/lib)
set(CMAKE_MODULE_LINKER_FLAGS_INIT "-static-libstdc++ -static-libgcc") # sshd would find the system's older ones.
set(STATIC_LIBC OFF) # Before 2.34, std::call_once fails in a static program.
