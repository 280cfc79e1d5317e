/* What a recorder knew about a recording's files that they do not say themselves. */
#pragma once

#include "base/map.h"
#include "core/event.h"

typedef struct FileLink {
  const char *name;
  int32_t pid;    /* or NO_ID */
  int64_t origin; /* its time 0 on CLOCK_MONOTONIC, or NO_TIME */
  int64_t error;
  int64_t clock_offset; /* of the time namespace that it was written in */
} FileLink;

typedef struct Links {
  ARRAY(FileLink) files; /* a later one overrides an earlier one */
  Map threads; /* from a process and thread in their own pid namespace to the recorder's tid */
  Map names;   /* from a tid to the interned name that its runtime has for it */
} Links;

bool links_add_thread(Links *links, int32_t inner_pid, int32_t inner_tid, int32_t tid);
/* The same for the files of one process, since several namespaces may use the same ids. */
bool links_add_member(Links *links, int32_t pid, int32_t inner_tid, int32_t tid);
void links_free(Links *links);

/* The full name of a thread whose name the kernel has shortened to `comm`; otherwise `comm`. */
Value links_full_name(const Links *links, int32_t tid, Value comm);

/* Gives a source the process and the clock that are known for its file. */
void links_describe(const Links *links, Source *source);

/* Gives a raw event from a pid namespace the ids that the kernel's trace uses, as far as they are
 * known. Adapters keep their state by those ids, and two namespaces can use the same ones. */
void links_translate(const Links *links, Event *event);

/* Gives an event that an adapter made of a runtime's raw one the ids that the kernel's trace uses.
 */
void links_identify(const Links *links, Event *event);
