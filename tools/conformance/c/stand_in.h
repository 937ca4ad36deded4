/* What the source of a stand-in library can call. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Adds a line to the log that `takeLog()` returns. Any thread may call it. */
void note(const char* format, ...) __attribute__((format(printf, 1, 2)));

/* The integer in an environment variable, which a test can change through `process.env`. */
long long setting(const char* name, long long otherwise);

int on_main_thread(void);

/* Calls a function of integers and pointers on a new thread, and waits for that thread. */
void call_from_thread(void* function, const uintptr_t arguments[6]);
