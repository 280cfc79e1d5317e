/* Bounds a table for drawing. Up to half of the rows that stay are the greatest of all. Each of the
 * others is the greatest of a group of neighbours in time, and stands for that group. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A row, and what it stands for, itself included. */
typedef struct RowGroup {
  size_t row;   /* the caller's name for the row, which ascends in the table's order */
  double rank;  /* the greater, the more it matters; never NaN */
  int64_t from; /* the earliest and latest time; both NO_TIME for rows without one */
  int64_t to;
  int64_t count;
  int64_t duration; /* the sum, or NO_TIME if no row has one */
} RowGroup;

/* Joins groups in place until at most `limit` are left, in the table's order, and returns how many
 * those are. The sums of `count` and of `duration` stay the same. A limit below 8 counts as 8. */
size_t thin_rows(RowGroup *groups, size_t count, size_t limit);
