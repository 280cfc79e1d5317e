#include "sources/jfr/names.h"

#include <stdio.h>

#include "core/recording.h"
#include "sources/jfr/wire.h"

/* Longer names are cut, and deeper stacks lose their roots. */
enum { NAME_LIMIT = 2048, DIMENSION_LIMIT = 255, DEPTH_LIMIT = 1 << 16 };

/* Damaged metadata can use one type for several of these, so the cache keeps them apart. */
typedef enum Made { MADE_CLASS, MADE_METHOD, MADE_STACK, MADE_THREAD, MADE_KINDS } Made;

static uint64_t cache_key(const JfrChunk *chunk, JfrPlace place, Made made) {
  return (uint64_t)(place.cursor.at - chunk->bytes.items) * MADE_KINDS + made;
}

static const void *recall(const JfrChunk *chunk, JfrPlace place, Made made) {
  return place.type ? map_get_pointer(&place.type->resolved, cache_key(chunk, place, made)) : NULL;
}

/* A NULL `result` stands for a failed allocation. */
static const void *remember(const JfrChunk *chunk, JfrPlace place, Made made, const void *result) {
  if (result && map_put_pointer(&place.type->resolved, cache_key(chunk, place, made), result))
    return result;
  source_no_memory(chunk->file->source);
  return NULL;
}

static Recording *recording_of(const JfrChunk *chunk) {
  return chunk->file->source->recording;
}

static Value name_in(const JfrChunk *chunk, JfrPlace owner, const char *field) {
  Value name = jfr_text(chunk, jfr_member(chunk, owner, field));
  if (name.kind != VALUE_TEXT)
    return value_string("");
  if (name.size > NAME_LIMIT)
    name.size = NAME_LIMIT;
  return name;
}

static const char *primitive_named(char letter) {
  static const char letters[] = "BCDFIJSZ";
  static const char *const names[] = {"byte", "char", "double", "float",
                                      "int",  "long", "short",  "boolean"};
  const char *found = memchr(letters, letter, COUNT_OF(names));
  return found ? names[found - letters] : NULL;
}

/* From the JVM's own spelling: java/lang/String, [B, [[Ljava/lang/String; */
static const char *spell_class(Interner *strings, Value name) {
  uint32_t dimensions = 0;
  while (dimensions < name.size && dimensions < DIMENSION_LIMIT && name.text[dimensions] == '[')
    dimensions++;
  Value element = value_text(name.text + dimensions, name.size - dimensions);
  if (dimensions && element.size == 1 && primitive_named(element.text[0])) {
    element = value_string(primitive_named(element.text[0]));
  } else if (dimensions && element.size > 2 && element.text[element.size - 1] == ';') {
    element = value_text(element.text + 1, element.size - 2);
  } else {
    element = name;
    dimensions = 0;
  }
  char spelt[NAME_LIMIT + 2 * DIMENSION_LIMIT];
  size_t size = 0;
  for (; size < element.size; size++)
    spelt[size] = (char)(element.text[size] == '/' ? '.' : element.text[size]);
  for (; dimensions; dimensions--) {
    spelt[size++] = '[';
    spelt[size++] = ']';
  }
  return intern(strings, spelt, size);
}

const char *jfr_class_name(const JfrChunk *chunk, JfrPlace place) {
  const char *known = recall(chunk, place, MADE_CLASS);
  if (known || !place.type)
    return known;
  return remember(chunk, place, MADE_CLASS,
                  spell_class(&recording_of(chunk)->strings, name_in(chunk, place, "name")));
}

/* async-profiler gives a native function its library as a class, or none. */
static bool is_native_owner(const char *owner) {
  const char *suffix = strstr(owner, ".so");
  return !owner[0] || (suffix && (!suffix[3] || (suffix[3] == '.' && suffix[4] <= '9')));
}

static const char *method_name(const JfrChunk *chunk, JfrPlace method) {
  const char *known = recall(chunk, method, MADE_METHOD);
  if (known || !method.type)
    return known;
  const char *owner = jfr_class_name(chunk, jfr_member(chunk, method, "type"));
  bool qualified = owner && !is_native_owner(owner);
  Value name = name_in(chunk, method, "name");
  char joined[3 * NAME_LIMIT];
  snprintf(joined, sizeof joined, "%s%s%.*s", qualified ? owner : "", qualified ? "." : "",
           (int)name.size, name.text);
  return remember(chunk, method, MADE_METHOD, intern_string(&recording_of(chunk)->strings, joined));
}

const Stack *jfr_stack(const JfrChunk *chunk, JfrPlace place) {
  const Stack *known = recall(chunk, place, MADE_STACK);
  const JfrField *list = place.type && !known ? jfr_find_field(place.type, "frames") : NULL;
  if (!list || !list->array)
    return known;
  Recording *recording = recording_of(chunk);
  Cursor cursor = place.cursor;
  jfr_seek(&cursor, place.type, list);
  size_t depth = jfr_count(&cursor);
  if (depth > DEPTH_LIMIT)
    depth = DEPTH_LIMIT;
  Frame *frames = arena_alloc(&recording->scratch, depth, sizeof *frames);
  const char *unknown = intern_string(&recording->strings, "[unknown]");
  if (!frames || !unknown)
    return remember(chunk, place, MADE_STACK, NULL);
  for (size_t i = 0; i < depth; i++) {
    JfrPlace frame = jfr_item(chunk, &cursor, list);
    const char *name = method_name(chunk, jfr_member(chunk, frame, "method"));
    int64_t line = jfr_integer(jfr_member(chunk, frame, "lineNumber"), 0);
    frames[i] = (Frame){.name = name && name[0] ? name : unknown, .line = line > 0 ? line : 0};
  }
  return remember(chunk, place, MADE_STACK, stacks_intern(&recording->stacks, frames, depth));
}

/* A kernel trace of the same recording knows better, so only gaps are filled. */
static bool introduce(const JfrChunk *chunk, const JfrThread *thread) {
  if (thread->tid == NO_ID)
    return true;
  ThreadInfo *info = threads_get(&recording_of(chunk)->threads, thread->tid);
  if (info && info->pid == NO_ID)
    info->pid = chunk->pid;
  if (info && !info->comm)
    info->comm = thread->name;
  return info != NULL;
}

const JfrThread *jfr_thread(JfrChunk *chunk, JfrPlace place) {
  const JfrThread *known = recall(chunk, place, MADE_THREAD);
  if (known || !place.type)
    return known;
  /* A virtual thread has neither a kernel id nor an osName. */
  int64_t tid = jfr_integer(jfr_member(chunk, place, "osThreadId"), 0);
  Value name = name_in(chunk, place, "osName");
  if (!name.size)
    name = name_in(chunk, place, "javaName");
  JfrThread thread = {
      .tid = tid > 0 && tid <= INT32_MAX ? (int32_t)tid : NO_ID,
      .name = name.size ? intern(&recording_of(chunk)->strings, name.text, name.size) : NULL,
  };
  bool made = (thread.name || !name.size) && introduce(chunk, &thread);
  return remember(chunk, place, MADE_THREAD,
                  made ? arena_copy(&chunk->threads, &thread, sizeof thread) : NULL);
}
