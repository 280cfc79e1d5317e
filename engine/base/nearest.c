#include "base/nearest.h"

#include <ctype.h>
#include <string.h>

enum { COMPARED_LENGTH = 128 };

static size_t smaller(size_t a, size_t b) {
  return a < b ? a : b;
}

static size_t edit_distance(const char *from, const char *to) {
  size_t columns = strnlen(to, COMPARED_LENGTH);
  size_t row[COMPARED_LENGTH + 1];
  for (size_t column = 0; column <= columns; column++)
    row[column] = column;
  for (size_t i = 0; i < COMPARED_LENGTH && from[i]; i++) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < columns; j++) {
      size_t replaced =
          diagonal + (tolower((unsigned char)from[i]) != tolower((unsigned char)to[j]));
      diagonal = row[j + 1];
      row[j + 1] = smaller(replaced, smaller(row[j], row[j + 1]) + 1);
    }
  }
  return row[columns];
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
