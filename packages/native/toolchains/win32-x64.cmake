# Debian and Ubuntu: g++-mingw-w64-x86-64-posix.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
# Users' machines do not have MinGW's run-time libraries.
set(CMAKE_MODULE_LINKER_FLAGS_INIT "-static -s")
