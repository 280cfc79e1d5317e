/* Scopes divide instruments, not events: they say where an `add` is booked. */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "core/event.h"

/* Whose and when an add is. */
typedef struct Place {
  int64_t time;
  int32_t pid;
  int32_t tid;
} Place;

typedef struct Iteration {
  int64_t start;
  int64_t end;
  int64_t latest_end; /* of this one and all before it */
  int32_t pid;
  int32_t tid;
} Iteration;

typedef struct ScopeKey {
  int64_t window;    /* its number from the recording's start, or -1 */
  int32_t iteration; /* index into `iterations`, or -1 */
  int32_t pid;       /* or NO_ID */
} ScopeKey;

/* Scope 0 is the total; scope n is keys.items[n - 1]. */
typedef uint32_t ScopeId;
enum { SCOPE_TOTAL = 0, SCOPE_LIMIT = 1 << 18 };
enum { PID_ASKED = 1, PID_MET };

typedef struct Scopes {
  bool by_process;
  bool by_iteration;
  int64_t window; /* its length, or 0 */
  Map only_pids;  /* to PID_ASKED or PID_MET; empty: all */
  int64_t from;   /* the filter, on the recording's clock */
  int64_t to;
  bool plain; /* nothing divides or filters */

  ARRAY(Iteration) iterations; /* by start */
  Map marking_pids;
  ARRAY(ScopeKey) keys;
  Map ids;              /* by the hash of the key; on a collision, by the next number */
  ARRAY(ScopeId) order; /* see scopes_sort */
  ScopeId last_id;
  bool met_unplaced; /* an add lacked the time or pid that a scope or filter needs */
} Scopes;

/* Where a place falls. */
typedef struct Booking {
  bool included;
  ScopeId scope; /* SCOPE_TOTAL: only the total */
  int64_t until; /* the same holds from the place's time up to here */
} Booking;

/* False with the recording's error set. */
bool scopes_locate(Recording *recording, Place place, Booking *booking);
/* Finds or adds a scope. */
bool scopes_identify(Recording *recording, ScopeKey key, ScopeId *id);
/* The earliest time that a scope holds; INT64_MIN if nothing bounds it. */
int64_t scopes_start(const Recording *recording, ScopeId id);
/* Iterations come in the order of their starts. */
bool scopes_add_iteration(Scopes *scopes, Iteration iteration);
/* Fills `order` with all scopes but the total, by iteration, window and process. */
bool scopes_sort(Scopes *scopes);
void scopes_free(Scopes *scopes);
