#include "stages/jvm/names.h"

#define SEPARATOR " > "

Names names_new(Recording *recording, size_t size, bool (*interpret)(Names *, void *)) {
  Interner limited = {.may_grow = recording->strings.may_grow, .context = recording};
  return (Names){.recording = recording,
                 .texts = limited,
                 .paths = limited,
                 .size = size,
                 .interpret = interpret};
}

void names_free(Names *names) {
  interner_free(&names->texts);
  interner_free(&names->paths);
}

static void *no_memory(const Names *names) {
  error_no_memory(&names->recording->error);
  return NULL;
}

const void *names_get(Names *names, Value text) {
  if (text.kind != VALUE_TEXT)
    text = value_string("?");
  /* A few names take turns, and their sizes and last bytes tell most of them apart. */
  size_t slot = text.size ? (text.size * 7 + (uint8_t)text.text[text.size - 1]) % RECENT_NAMES : 0;
  const Name *recent = names->recent[slot];
  if (recent && recent->text.size == text.size &&
      memcmp(recent->text.text, text.text, text.size) == 0)
    return recent;
  const char *known = intern(&names->texts, text.text, text.size);
  if (!known)
    return no_memory(names);
  void **attached = interned_attachment(known);
  if (*attached)
    return names->recent[slot] = *attached;
  Name *name = arena_alloc(&names->texts.arena, 1, names->size);
  if (!name)
    return no_memory(names);
  names->texts.size += names->size;
  name->text = value_text(known, text.size);
  *attached = name;
  return !names->interpret || names->interpret(names, name) ? name : NULL;
}

static const char *join(Names *names, Value head, Value tail) {
  Bytes text = {0};
  bool made = bytes_append(&text, head.text, head.size) &&
              bytes_append(&text, SEPARATOR, strlen(SEPARATOR)) &&
              bytes_append(&text, tail.text, tail.size);
  const char *joined = made ? intern(&names->texts, text.items, text.count) : NULL;
  array_free(&text);
  return joined;
}

const Path *names_path(Names *names, const Path *parent, const Name *name) {
  const void *key[] = {parent, name};
  const char *known = intern(&names->paths, key, sizeof key);
  if (!known)
    return no_memory(names);
  void **attached = interned_attachment(known);
  if (*attached)
    return *attached;
  Path *path = arena_alloc(&names->paths.arena, 1, sizeof *path);
  const char *text = parent ? join(names, parent->text, name->text) : name->text.text;
  if (!path || !text)
    return no_memory(names);
  *path =
      (Path){parent, name, value_text(text, interned_size(text)), parent ? parent->depth + 1 : 1};
  return *attached = path;
}

/* The first word that a cause holds decides. The last few are of Shenandoah's "Trigger:" lines. */
static const struct {
  const char *word;
  const char *trigger;
} TRIGGERS[] = {
    {"System", "explicit"},
    {"Heap Dump", "tool"},
    {"Heap Inspection", "tool"},
    {"Diagnostic Command", "tool"},
    {"JvmtiEnv", "tool"},
    {"WhiteBox", "tool"},
    {"Humongous", "large"},
    {"Metadata", "metaspace"},
    {"Last ditch", "metaspace"},
    {"Permanent Generation", "metaspace"},
    {"Timer", "periodic"},
    {"Proactive", "periodic"},
    {"Periodic", "periodic"},
    {"Allocation", "allocation"},
    {"Evacuation", "allocation"},
    {"Ergonomics", "allocation"},
    {"GCLocker", "allocation"},
    {"Preventive", "allocation"},
    {"Compaction Pause", "allocation"},
    {"High Usage", "allocation"},
    {"Time since last GC", "periodic"},
    {"Learning", "other"},
    {"Average GC time", "allocation"},
    {"is below", "allocation"},
};

Value jvm_trigger(const char *cause) {
  for (size_t i = 0; i < COUNT_OF(TRIGGERS); i++)
    if (strstr(cause, TRIGGERS[i].word))
      return value_string(TRIGGERS[i].trigger);
  return value_string("other");
}
