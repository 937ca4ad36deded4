/* The EGL types that CUDA's interop headers mention. */
#pragma once
typedef int EGLint;
typedef void *EGLImageKHR;
typedef void *EGLStreamKHR;
typedef void *EGLSyncKHR;
