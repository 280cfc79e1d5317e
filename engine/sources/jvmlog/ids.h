/* Notices collections that a log lacks. The JVM numbers them as they begin and logs them as they
 * end, so an id that is skipped may still come a little later. */
#pragma once

#include "core/source.h"

typedef struct Ids {
  Source *source;
  bool has_highest;
  int64_t highest;
  uint64_t skipped; /* bit n stands for the id `highest` - n */
  int64_t missing;  /* how many have been given up on */
  bool has_warned;
} Ids;

/* A log may begin inside a concurrent cycle, whose id is an old one. So holes are looked for only
 * from the first line on which a collection `begins`. */
void ids_note(Ids *ids, int64_t id, bool begins);
bool ids_is_skipped(const Ids *ids, int64_t id);
/* Counts the ids that are still skipped as lost. Any id may come next. */
void ids_end_run(Ids *ids);
