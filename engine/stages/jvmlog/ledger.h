/* The collections that a log has shown to begin and not yet to end. Functions that return false or
 * NULL have set the recording's error. */
#pragma once

#include "stages/jvmlog/jvm.h"

typedef struct Collection {
  GcCollection event;
  bool is_open;
  bool is_cycle;
  uint64_t age; /* how many were opened before it */
  Value end;
} Collection;

/* What the log has said about the pause whose record comes next. */
typedef struct Details {
  Value id;
  Space spaces[SPACE_COUNT];
  Value metaspace;
  bool failed_evacuation;
} Details;

enum { FINISHED_LIMIT = 1024 };

struct Collections {
  Collection slots[OPEN_LIMIT];
  uint64_t opened;
  Value finished[FINISHED_LIMIT]; /* the latest numbers, by their last bits */
  Value highest;

  Details details;
  Value trigger; /* that Shenandoah has announced for its next collection */
  Allocation allocation;
};

/* The open collection of this number, if any. */
Collection *ledger_find(Collections *collections, int64_t number);
/* Whether it has ended, so that a line about it is a late one. */
bool ledger_is_over(Collections *collections, int64_t number);
/* Finds the collection, or opens it. */
Collection *ledger_open(Jvm *jvm, int64_t number);
/* Marks it as a concurrent cycle, which ends those before it. */
bool ledger_make_cycle(Jvm *jvm, Collection *collection);
/* Widens the time that it is known to have taken. Either may be nil. */
void ledger_widen(Collection *collection, Value start, Value end);
/* Emits it. */
bool ledger_close(Jvm *jvm, Collection *collection);
bool ledger_close_all(Jvm *jvm);
