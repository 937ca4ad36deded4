cmake_minimum_required(VERSION 3.16)
project(cuda_node LANGUAGES CXX)

set(SANITIZE "" CACHE STRING "A sanitizer to build with, such as address or thread")

if(WIN32)
  set(LIBRARIES cpp/libraries_windows.cc)
else()
  set(LIBRARIES cpp/libraries_posix.cc)
endif()

add_library(cuda_node MODULE
  cpp/activity.cc cpp/addon.cc cpp/background.cc cpp/callbacks.cc cpp/calls.cc cpp/gate.cc cpp/ledger.cc cpp/memory.cc
  cpp/shapes.cc cpp/singletons.cc cpp/staged_copy.cc cpp/strand.cc cpp/tensors.cc cpp/threads.cc cpp/weak.cc ${LIBRARIES} ${CMAKE_JS_SRC})
set_target_properties(cuda_node PROPERTIES PREFIX "" SUFFIX ".node" CXX_VISIBILITY_PRESET hidden)
target_compile_features(cuda_node PRIVATE cxx_std_17)
target_include_directories(cuda_node SYSTEM PRIVATE ${CMAKE_JS_INC})
target_compile_definitions(cuda_node PRIVATE
  NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS NODE_ADDON_API_CPP_EXCEPTIONS_ALL
  # A worker that is being terminated cannot take an exception, and that must not abort the process.
  NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS)

find_package(Threads REQUIRED)
target_link_libraries(cuda_node PRIVATE Threads::Threads ${CMAKE_DL_LIBS} ${CMAKE_JS_LIB})

if(MSVC)
  target_compile_options(cuda_node PRIVATE /W4 /WX)
else()
  target_compile_options(cuda_node PRIVATE -Wall -Wextra -Werror)
endif()

if(MINGW)
  file(STRINGS "${NODE_API_DEF}" NODE_IMPORTS REGEX "^(napi|node_api)_")
  list(TRANSFORM NODE_IMPORTS REPLACE "^(.+)$" "NODE_IMPORT(\\1)\n")
  string(JOIN "" NODE_IMPORTS ${NODE_IMPORTS})
  file(GENERATE OUTPUT node_imports.inc CONTENT "${NODE_IMPORTS}")
  target_sources(cuda_node PRIVATE cpp/node_imports_mingw.cc)
  target_include_directories(cuda_node PRIVATE ${CMAKE_BINARY_DIR})
  target_compile_definitions(cuda_node PRIVATE "NAPI_EXTERN=__attribute__((dllimport))")
elseif(MSVC AND CMAKE_JS_NODELIB_DEF)
  # With only Node-API's headers, cmake-js leaves the import library to the project.
  execute_process(COMMAND ${CMAKE_AR} /def:${CMAKE_JS_NODELIB_DEF} /out:${CMAKE_JS_NODELIB_TARGET}
    ${CMAKE_STATIC_LINKER_FLAGS})
endif()

if(SANITIZE)
  target_compile_options(cuda_node PRIVATE -fsanitize=${SANITIZE} -g -fno-omit-frame-pointer)
  target_link_options(cuda_node PRIVATE -fsanitize=${SANITIZE})
endif()

# The loader looks for the addon at the top of the build folder, with no subfolder for the configuration.
set_target_properties(cuda_node PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "$<1:${CMAKE_BINARY_DIR}>" RUNTIME_OUTPUT_DIRECTORY "$<1:${CMAKE_BINARY_DIR}>")
