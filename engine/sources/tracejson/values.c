#include "sources/tracejson/values.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>

#include "core/recording.h"

/* Nearly every number is a plain count, which needs no parser. */
static bool plain_integer(JsonText json, int64_t *value) {
  if (!json.size || json.size > 18)
    return false;
  *value = 0;
  for (size_t i = 0; i < json.size; i++) {
    if (json.text[i] < '0' || json.text[i] > '9')
      return false;
    *value = *value * 10 + (json.text[i] - '0');
  }
  return true;
}

/* jansson reports a want of memory as bad syntax, so only errno tells them apart. */
static json_t *parse(Source *source, JsonText json) {
  errno = 0;
  json_t *parsed =
      json.size ? json_loadb(json.text, json.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL) : NULL;
  if (!parsed && errno == ENOMEM)
    source_no_memory(source);
  return parsed;
}

int64_t tracejson_microseconds(Source *source, JsonText json) {
  if (json.size >= 2 && json.text[0] == '"') /* some writers quote their numbers */
    json = (JsonText){json.text + 1, json.size - 2};
  int64_t whole;
  if (plain_integer(json, &whole))
    return whole < INT64_MAX / 1000 ? whole * 1000 : NO_TIME;
  json_t *parsed = parse(source, json);
  double ns = json_is_number(parsed) ? json_number_value(parsed) * 1000 : INFINITY;
  json_decref(parsed);
  return fabs(ns) < 9e18 ? llround(ns) : NO_TIME;
}

int32_t tracejson_id(Source *source, JsonText json) {
  int64_t thousands = tracejson_microseconds(source, json);
  return thousands >= 0 && thousands / 1000 <= INT32_MAX ? (int32_t)(thousands / 1000) : NO_ID;
}

static bool convert(Arena *arena, json_t *json, int depth, Value *value);

static bool convert_list(Arena *arena, json_t *json, int depth, Value *value) {
  size_t size = json_array_size(json);
  Value *items = arena_alloc(arena, size + 1, sizeof *items);
  *value = (Value){.kind = VALUE_LIST, .size = (uint32_t)size, .items = items};
  for (size_t i = 0; items && i < size; i++)
    if (!convert(arena, json_array_get(json, i), depth + 1, &items[i]))
      return false;
  return items != NULL;
}

static bool convert_record(Arena *arena, json_t *json, int depth, Value *value) {
  size_t size = json_object_size(json);
  Member *member = arena_alloc(arena, size + 1, sizeof *member);
  if (!member)
    return false;
  *value = (Value){.kind = VALUE_RECORD, .size = (uint32_t)size, .members = member};
  for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at), member++) {
    const char *key = json_object_iter_key(at);
    member->name = arena_copy(arena, key, strlen(key));
    if (!member->name || !convert(arena, json_object_iter_value(at), depth + 1, &member->value))
      return false;
  }
  return true;
}

/* False without memory. */
static bool convert(Arena *arena, json_t *json, int depth, Value *value) {
  *value = value_nil();
  if (json_is_string(json)) {
    size_t size = json_string_length(json);
    *value = value_text(arena_copy(arena, json_string_value(json), size), size);
    return value->text != NULL;
  }
  if (json_is_integer(json))
    *value = value_integer(json_integer_value(json));
  else if (json_is_real(json))
    *value = value_real(json_real_value(json));
  else if (json_is_boolean(json))
    *value = value_boolean(json_is_true(json));
  else if (json_is_array(json) && depth < VALUE_DEPTH_LIMIT)
    return convert_list(arena, json, depth, value);
  else if (json_is_object(json) && depth < VALUE_DEPTH_LIMIT)
    return convert_record(arena, json, depth, value);
  return true;
}

Value tracejson_value(Source *source, JsonText json) {
  int64_t integer;
  if (plain_integer(json, &integer))
    return value_integer(integer);
  if (json.size >= 2 && json.text[0] == '"' && !memchr(json.text, '\\', json.size))
    return value_text(json.text + 1, json.size - 2);
  json_t *parsed = parse(source, json);
  Value value;
  if (!convert(&source->recording->scratch, parsed, 1, &value)) {
    source_no_memory(source);
    value = value_nil();
  }
  json_decref(parsed);
  return value;
}
