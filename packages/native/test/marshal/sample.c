// Functions with each kind of parameter that the marshalling layer moves.
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
  uint32_t version;
  uint32_t kind;
  union {
    int32_t whole;
    double real;
  } value;
  const int32_t *items;
  size_t count;
  char label[8];
} Shape;

int echo(const Shape *in, Shape *out) {
  *out = *in;
  return in->version == 77 ? 0 : 1;
}

int misalignment(const char *first, const void *aligned, size_t *out) {
  *out = (uintptr_t)aligned % 128;
  return first == NULL;
}

int reverse(uint8_t *to, const uint8_t *from, size_t size) {
  for (size_t i = 0; i < size; i++) to[i] = from[size - 1 - i];
  return 0;
}

// Has two more items each time that it is asked, up to five.
int growing(uint32_t *items, uint32_t *count) {
  static uint32_t have = 1;
  const uint32_t room = *count;
  if (have < 5) have += 2;
  *count = have;
  if (room < have) return 2;
  for (uint32_t i = 0; i < have; i++) items[i] = 10 * i;
  return 0;
}

int junk(const char **text, int status) {
  *text = (const char *)8;
  return status;
}

int twice(void (*callback)(void *, const char *, int), void *data, int status) {
  char text[] = "first";
  callback(data, text, -1);
  strcpy(text, "later");
  callback(data, text, 2);
  return status;
}

int ask(size_t (*callback)(int), size_t *out) {
  *out = callback(3) + callback(4);
  return 0;
}

// Returns a kernel's first eight bytes of arguments, and their size where they are packed.
int launch(void **parameters, void **extra, uint64_t *first, size_t *size) {
  if (parameters) memcpy(first, parameters[0], 8);
  if (!extra) return 0;
  if (parameters || extra[0] != (void *)1 || extra[2] != (void *)2 || extra[4]) return 1;
  memcpy(first, extra[1], 8);
  *size = *(size_t *)extra[3];
  return 0;
}

// Gives the texts back, with a bar after each.
int join(const char **texts, int count, char *out) {
  for (int i = 0; i < count; i++) strcat(strcat(out, texts[i]), "|");
  return 0;
}
