/* The two OpenGL types that CUDA's interop headers mention. */
#pragma once
typedef unsigned int GLuint;
typedef unsigned int GLenum;
