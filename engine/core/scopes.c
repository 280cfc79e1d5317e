#include "core/recording.h"

static void lower_to(int64_t *until, int64_t edge) {
  if (edge < *until)
    *until = edge;
}

static void raise_to(int64_t *since, int64_t edge) {
  if (edge > *since)
    *since = edge;
}

static size_t iterations_started_by(const Scopes *scopes, int64_t time) {
  size_t low = 0;
  for (size_t high = scopes->iterations.count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (scopes->iterations.items[middle].start <= time)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* How well an iteration fits a place; 0: not at all. A process that marks iterations counts only in
 * its own, and any other in whichever is under way. */
static int affinity(const Scopes *scopes, const Iteration *iteration, Place place) {
  bool pids_known = iteration->pid != NO_ID && place.pid != NO_ID;
  if (pids_known && iteration->pid != place.pid)
    return map_get(&scopes->marking_pids, (uint32_t)place.pid) ? 0 : 1;
  return iteration->tid != NO_ID && iteration->tid == place.tid ? 3 : 2;
}

static int32_t find_iteration(const Scopes *scopes, Place place, int64_t *until) {
  size_t started = iterations_started_by(scopes, place.time);
  if (started < scopes->iterations.count)
    lower_to(until, scopes->iterations.items[started].start);
  int32_t best = -1;
  int best_affinity = 0;
  for (size_t i = started; i-- > 0 && scopes->iterations.items[i].latest_end > place.time;) {
    const Iteration *iteration = &scopes->iterations.items[i];
    int fit = iteration->end > place.time ? affinity(scopes, iteration, place) : 0;
    if (fit > best_affinity) {
      best = (int32_t)i;
      best_affinity = fit;
    }
  }
  if (best >= 0)
    lower_to(until, scopes->iterations.items[best].end);
  return best;
}

static int64_t find_window(const Recording *recording, int64_t time, int64_t *until) {
  int64_t length = recording->scopes.window;
  int64_t elapsed = time > recording->start ? time_between(recording->start, time) : 0;
  int64_t window = elapsed / length;
  lower_to(until, time_add(time_add(recording->start, window * length), length));
  return window;
}

static bool is_same_key(ScopeKey a, ScopeKey b) {
  return a.window == b.window && a.iteration == b.iteration && a.pid == b.pid;
}

static bool find_or_add(Recording *recording, ScopeKey key, ScopeId *id) {
  Scopes *scopes = &recording->scopes;
  uint64_t hash = hash_bytes(&key, sizeof key);
  for (; (*id = (ScopeId)map_get(&scopes->ids, hash)) != 0; hash++)
    if (is_same_key(scopes->keys.items[*id - 1], key))
      return true;
  if (scopes->keys.count >= SCOPE_LIMIT)
    return error_set(&recording->error, GCM_USAGE,
                     "--by makes more than the limit of %d scopes; use a longer window, or "
                     "--from and --to",
                     SCOPE_LIMIT);
  *id = (ScopeId)scopes->keys.count + 1;
  return (array_push(&scopes->keys, key) && map_put(&scopes->ids, hash, *id)) ||
         error_no_memory(&recording->error);
}

bool scopes_identify(Recording *recording, ScopeKey key, ScopeId *id) {
  Scopes *scopes = &recording->scopes;
  if (scopes->last_id && is_same_key(scopes->keys.items[scopes->last_id - 1], key))
    *id = scopes->last_id;
  else if (!find_or_add(recording, key, id))
    return false;
  scopes->last_id = *id;
  return true;
}

/* Returns whether --pid names this process, and if so marks it as met. */
static bool meet_pid(Map *pids, int32_t pid) {
  MapSlot *slot = map_slot(pids, (uint32_t)pid);
  if (slot->value)
    slot->value = PID_MET;
  return slot->value != 0;
}

static bool passes_filters(Scopes *scopes, Place place, int64_t *until) {
  bool by_time = scopes->from != INT64_MIN || scopes->to != INT64_MAX;
  if ((by_time && place.time == NO_TIME) || (scopes->only_pids.count && place.pid == NO_ID)) {
    scopes->met_unplaced = true;
    return false;
  }
  if (scopes->only_pids.count && !meet_pid(&scopes->only_pids, place.pid))
    return false;
  if (by_time && place.time >= scopes->to)
    return false;
  lower_to(until, place.time < scopes->from ? scopes->from : scopes->to);
  return place.time >= scopes->from;
}

bool scopes_locate(Recording *recording, Place place, Booking *booking) {
  Scopes *scopes = &recording->scopes;
  *booking = (Booking){.scope = SCOPE_TOTAL, .until = INT64_MAX};
  booking->included = passes_filters(scopes, place, &booking->until);
  bool by_time = scopes->window || scopes->by_iteration;
  if (!booking->included || !(by_time || scopes->by_process))
    return true;
  if ((by_time && (place.time == NO_TIME || recording->start == NO_TIME)) ||
      (scopes->by_process && place.pid == NO_ID)) {
    scopes->met_unplaced = true;
    return true;
  }
  ScopeKey key = {.window = -1, .iteration = -1, .pid = scopes->by_process ? place.pid : NO_ID};
  if (scopes->window)
    key.window = find_window(recording, place.time, &booking->until);
  if (scopes->by_iteration)
    key.iteration = find_iteration(scopes, place, &booking->until);
  return (scopes->by_iteration && key.iteration < 0) ||
         scopes_identify(recording, key, &booking->scope);
}

int64_t scopes_start(const Recording *recording, ScopeId id) {
  const Scopes *scopes = &recording->scopes;
  int64_t start = scopes->from;
  if (id == SCOPE_TOTAL)
    return start;
  ScopeKey key = scopes->keys.items[id - 1];
  if (key.window > 0)
    raise_to(&start, time_add(recording->start, key.window * scopes->window));
  if (key.iteration >= 0)
    raise_to(&start, scopes->iterations.items[key.iteration].start);
  return start;
}

bool scopes_add_iteration(Scopes *scopes, Iteration iteration) {
  size_t count = scopes->iterations.count;
  int64_t before = count ? scopes->iterations.items[count - 1].latest_end : NO_TIME;
  iteration.latest_end = before > iteration.end ? before : iteration.end;
  return map_put(&scopes->marking_pids, (uint32_t)iteration.pid, true) &&
         array_push(&scopes->iterations, iteration);
}

static int compare_ids(const void *left, const void *right, void *keys) {
  ScopeKey a = ((const ScopeKey *)keys)[*(const ScopeId *)left - 1];
  ScopeKey b = ((const ScopeKey *)keys)[*(const ScopeId *)right - 1];
  if (a.iteration != b.iteration)
    return a.iteration < b.iteration ? -1 : 1;
  if (a.window != b.window)
    return a.window < b.window ? -1 : 1;
  return (a.pid > b.pid) - (a.pid < b.pid);
}

bool scopes_sort(Scopes *scopes) {
  scopes->order.count = 0;
  for (ScopeId id = 1; id <= scopes->keys.count; id++)
    if (!array_push(&scopes->order, id))
      return false;
  if (scopes->order.count)
    qsort_r(scopes->order.items, scopes->order.count, sizeof(ScopeId), compare_ids,
            scopes->keys.items);
  return true;
}

void scopes_free(Scopes *scopes) {
  map_free(&scopes->only_pids);
  map_free(&scopes->marking_pids);
  array_free(&scopes->iterations);
  array_free(&scopes->keys);
  array_free(&scopes->order);
  map_free(&scopes->ids);
}
