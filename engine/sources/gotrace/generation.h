/* One generation of a Go trace, about a second of it, held in memory: its batches are not in time
 * order, and its string and stack tables follow the events that use them. */
#pragma once

#include "core/source.h"
#include "core/stack.h"
#include "sources/gotrace/wire.h"

typedef struct GoBatch {
  uint64_t thread;
  uint64_t ticks;
  uint64_t file_offset; /* of its data */
  size_t offset;        /* of its data in GoGeneration.data */
  size_t size;
} GoBatch;

typedef struct GoClockSnapshot {
  uint64_t ticks;
  int64_t unix_time;
} GoClockSnapshot;

typedef struct GoGeneration {
  Source *source;
  unsigned version;
  Schema *schemas[GO_TYPE_COUNT]; /* NULL for types that the version lacks */
  bool subscribed;                /* their `wanted` is settled */

  uint64_t number;
  uint64_t first_ticks; /* of its earliest batch of events; UINT64_MAX without any */
  int64_t frequency;    /* kept from earlier generations; 0 before the first is seen */
  bool has_snapshot;
  bool complete;
  GoClockSnapshot snapshot;

  Bytes data;
  ARRAY(GoBatch) batches; /* those of events */
  /* The wanted records that lie outside those batches. All but CPU samples have ticks 0. */
  ARRAY(GoRecord) loose;
  Map strings; /* id to offset in `data` */
  Map stacks;  /* the same */
  Map interned_stacks;
} GoGeneration;

/* Replaces the generation with the file's next. SOURCE_EVENT: there is one, maybe incomplete. */
SourceStep gotrace_load(GoGeneration *generation);
void gotrace_generation_free(GoGeneration *generation);

/* nil and NULL for an id that the tables lack, as in a generation that was cut. */
Value gotrace_string(const GoGeneration *generation, uint64_t id);
const Stack *gotrace_stack(GoGeneration *generation, uint64_t id);
