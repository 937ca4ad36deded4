# conda-forge's GCC, which cross-build-addon.js puts on PATH. Its glibc is as old as the one that Node
# itself needs, and with libstdc++ linked in, the addon asks for nothing newer.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_CXX_COMPILER ${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu-g++)
set(CMAKE_MODULE_LINKER_FLAGS_INIT "-static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL -s")
