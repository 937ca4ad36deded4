cmake_minimum_required(VERSION 3.16)
project(cuda_node LANGUAGES CXX)

set(SANITIZE "" CACHE STRING "A sanitizer to build with, such as address or thread")

if(WIN32)
  set(LIBRARIES cpp/libraries_windows.cc)
else()
  set(LIBRARIES cpp/libraries_posix.cc)
endif()

add_library(cuda_node MODULE
  cpp/addon.cc cpp/background.cc cpp/callbacks.cc cpp/calls.cc cpp/gate.cc cpp/ledger.cc cpp/memory.cc
  cpp/shapes.cc cpp/staged_copy.cc cpp/threads.cc ${LIBRARIES} ${CMAKE_JS_SRC})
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

if(SANITIZE)
  target_compile_options(cuda_node PRIVATE -fsanitize=${SANITIZE} -g -fno-omit-frame-pointer)
  target_link_options(cuda_node PRIVATE -fsanitize=${SANITIZE})
endif()

# The loader looks for the addon at the top of the build folder, with no subfolder for the configuration.
set_target_properties(cuda_node PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "$<1:${CMAKE_BINARY_DIR}>" RUNTIME_OUTPUT_DIRECTORY "$<1:${CMAKE_BINARY_DIR}>")
