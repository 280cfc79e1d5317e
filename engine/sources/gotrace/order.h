/* Puts a generation's records in time order. Each thread's batches are in order already, so they
 * are merged in place, and records that nobody wants are only counted. */
#pragma once

#include "base/heap.h"
#include "sources/gotrace/generation.h"

/* The records of one thread, or the generation's loose ones. */
typedef struct GoStream {
  GoRecord record; /* the next to deliver */
  bool loose;
  size_t next;        /* the batch to read after `cursor`, or the loose record */
  size_t end;         /* of its batches or records */
  Cursor cursor;      /* the rest of the current batch */
  uint64_t goroutine; /* running after `record` */
} GoStream;

/* A type whose records need only be counted. */
typedef struct GoUnwanted {
  uint64_t *count; /* NULL for any other type */
  size_t arguments;
} GoUnwanted;

typedef struct GoOrder {
  GoUnwanted unwanted[UINT8_MAX + 1];
  ARRAY(GoStream) streams;
  TimeHeap heap;       /* of streams, by ticks */
  Map goroutines;      /* what each thread ran as the last generation ended */
  uint64_t last_ticks; /* of all records passed so far */
  bool delivered;      /* the first stream's record has been handed out */
} GoOrder;

bool gotrace_order_start(GoOrder *order, GoGeneration *generation);
/* The record stays valid until the next call. */
SourceStep gotrace_order_next(GoOrder *order, GoGeneration *generation, const GoRecord **record);
void gotrace_order_free(GoOrder *order);
