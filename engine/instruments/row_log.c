#include "instruments/row_log.h"

#include <string.h>

/* A thinned list grows to this many times its final size, since each thinning sorts it. */
enum { THINNING_SLACK = 2 };

static size_t size_of(const RowList *list) {
  return list->bytes.capacity + list->groups.capacity * sizeof(RowGroup);
}

static bool make_lists(RowLog *log, size_t count) {
  if (count <= log->by_scope.count)
    return true;
  size_t capacity = log->by_scope.capacity;
  if (!array_reserve(&log->by_scope, count - log->by_scope.count))
    return false;
  log->size += (log->by_scope.capacity - capacity) * sizeof(RowList);
  while (log->by_scope.count < count)
    log->by_scope.items[log->by_scope.count++] = (RowList){0};
  return true;
}

static void offer_to(RowLog *log, ScopeId scope, size_t most, RowTargets *targets) {
  RowList *list = &log->by_scope.items[scope];
  if (list->kept < most)
    targets->scopes[targets->count++] = scope;
  else
    list->omitted++;
}

bool row_log_offer(RowLog *log, bool in_total, ScopeId scope, RowTargets *targets) {
  if (!log->most_in_scope)
    scope = SCOPE_TOTAL;
  targets->count = 0;
  if (!make_lists(log, (size_t)scope + 1))
    return false;
  if (in_total)
    offer_to(log, SCOPE_TOTAL, log->most_in_total, targets);
  if (scope != SCOPE_TOTAL)
    offer_to(log, scope, log->most_in_scope, targets);
  return true;
}

static void thin(RowList *list, size_t limit) {
  list->kept = list->groups.count = thin_rows(list->groups.items, list->groups.count, limit);
  size_t end = 0;
  for (size_t i = 0; i < list->kept; i++) {
    size_t start = list->groups.items[i].row;
    size_t size = packed_item_end(&list->bytes, start) - start;
    memmove(list->bytes.items + end, list->bytes.items + start, size);
    list->groups.items[i].row = end;
    end += size;
  }
  list->bytes.count = end;
}

static bool add_to(RowList *list, const Bytes *row, RowGroup group, size_t thinned) {
  group.row = list->bytes.count;
  if ((thinned && !array_reserve(&list->groups, 1)) || !pack_list_item(&list->bytes, row))
    return false;
  list->kept++;
  if (thinned) {
    list->groups.items[list->groups.count++] = group;
    if (list->kept >= THINNING_SLACK * thinned)
      thin(list, thinned);
  }
  return true;
}

bool row_log_add(RowLog *log, const RowTargets *targets, const Bytes *row, RowGroup group) {
  bool added = true;
  for (size_t i = 0; added && i < targets->count; i++) {
    RowList *list = &log->by_scope.items[targets->scopes[i]];
    log->size -= size_of(list);
    added = add_to(list, row, group, log->thinned);
    log->size += size_of(list);
  }
  return added;
}

RowList *row_log_finish(RowLog *log, ScopeId scope) {
  if (scope >= log->by_scope.count || !log->by_scope.items[scope].kept)
    return NULL;
  RowList *list = &log->by_scope.items[scope];
  if (log->thinned)
    thin(list, log->thinned);
  return list;
}

void row_log_drop(RowLog *log, RowList *list) {
  log->size -= size_of(list);
  array_free(&list->bytes);
  array_free(&list->groups);
  *list = (RowList){0};
}

void row_log_free(RowLog *log) {
  for (size_t i = 0; i < log->by_scope.count; i++)
    row_log_drop(log, &log->by_scope.items[i]);
  array_free(&log->by_scope);
  log->size = 0;
}
