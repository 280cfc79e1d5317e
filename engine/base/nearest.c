#include "base/nearest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { COMPARED_LENGTH = 128 };

static size_t smaller(size_t a, size_t b) {
  return a < b ? a : b;
}

static bool same_letter(char a, char b) {
  return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Inserting, dropping or replacing a letter counts one, and so does swapping two. */
static size_t edit_distance(const char *from, const char *to) {
  size_t rows = strnlen(from, COMPARED_LENGTH);
  size_t columns = strnlen(to, COMPARED_LENGTH);
  size_t recent[3][COMPARED_LENGTH + 1] = {{0}};
  for (size_t j = 0; j <= columns; j++)
    recent[0][j] = j;
  for (size_t i = 1; i <= rows; i++) {
    size_t *row = recent[i % 3];
    const size_t *above = recent[(i + 2) % 3];
    row[0] = i;
    for (size_t j = 1; j <= columns; j++) {
      size_t replaced = above[j - 1] + !same_letter(from[i - 1], to[j - 1]);
      row[j] = smaller(replaced, smaller(above[j], row[j - 1]) + 1);
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
        row[j] = smaller(row[j], recent[(i + 1) % 3][j - 2] + 1);
    }
  }
  return recent[rows % 3][columns];
}

void nearest_consider(Nearest *nearest, const char *name) {
  size_t distance = edit_distance(nearest->wanted, name);
  /* Leaving out a prefix, as in sched_switch for sched:sched_switch, is one mistake. */
  if (strlen(nearest->wanted) > 3 && strstr(name, nearest->wanted))
    distance = smaller(distance, 2);
  if (!nearest->best || distance < nearest->distance) {
    nearest->best = name;
    nearest->distance = distance;
  }
}
