#pragma once
#include <EGL/egl.h>
