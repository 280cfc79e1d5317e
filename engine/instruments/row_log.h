/* The rows of a table in the order in which they came, packed, and only as many as are needed. */
#pragma once

#include "core/scopes.h"
#include "instruments/packing.h"
#include "instruments/thinning.h"

/* The rows of one scope. */
typedef struct RowList {
  Bytes bytes;            /* see pack_list_item */
  ARRAY(RowGroup) groups; /* if it is thinned, one for each row, whose `row` is its offset */
  size_t kept;
  uint64_t omitted; /* the rows that came after it was full */
} RowList;

typedef struct RowLog {
  /* Set by the owner. The rest starts as zero. */
  size_t most_in_total;
  size_t most_in_scope; /* if it is 0, the rows of scopes are not even counted */
  size_t thinned;       /* if it is not 0, about so many rows stand for all */

  ARRAY(RowList) by_scope;
  size_t size; /* of the lists' memory */
} RowLog;

/* The scopes that take a row. */
typedef struct RowTargets {
  ScopeId scopes[2];
  size_t count;
} RowTargets;

/* Finds the scopes with room for a row of the total, if `in_total`, and of `scope`, unless that is
 * SCOPE_TOTAL. Those that are full count it as omitted. False without memory. */
bool row_log_offer(RowLog *log, bool in_total, ScopeId scope, RowTargets *targets);
/* `group` describes the row, and is read only if the log is thinned. False without memory. */
bool row_log_add(RowLog *log, const RowTargets *targets, const Bytes *row, RowGroup group);
/* The list of a scope, thinned to its final size; NULL if it has no rows. */
RowList *row_log_finish(RowLog *log, ScopeId scope);
/* Empties a list. */
void row_log_drop(RowLog *log, RowList *list);
void row_log_free(RowLog *log);
