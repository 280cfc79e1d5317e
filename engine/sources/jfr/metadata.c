/* The metadata record is a string table and a tree of elements with attributes:
 * root > metadata > class > field > annotation. */
#include "sources/jfr/metadata.h"

#include "sources/jfr/directory.h"
#include "sources/jfr/wire.h"

enum { METADATA_SIZE_LIMIT = 16 << 20, ELEMENT_DEPTH_LIMIT = 16, FIELD_LIMIT = 1024 };

typedef struct Annotation {
  size_t field; /* index into Parser.fields */
  uint64_t type_id;
  const char *value;
} Annotation;

typedef struct Parser {
  Source *source;
  JfrMetadata *metadata;
  Cursor cursor;
  uint64_t offset;
  const char **strings;
  size_t string_count;
  ARRAY(JfrField) fields; /* of all types, in their order */
  ARRAY(Annotation) annotations;
} Parser;

/* What an element is, given where it stands. */
typedef enum Element {
  ELEMENT_ABOVE_CLASSES,
  ELEMENT_CLASS,
  ELEMENT_FIELD,
  ELEMENT_OTHER,
} Element;

typedef struct Attributes {
  const char *name, *id, *type_id, *super_type, *simple_type, *pooled, *dimension, *value;
} Attributes;

static const struct {
  const char *name;
  JfrEncoding encoding;
  JfrRole role;
} KNOWN_TYPES[] = {
    {"boolean", JFR_BOOLEAN, JFR_PLAIN},
    {"byte", JFR_BYTE, JFR_PLAIN},
    {"char", JFR_CHAR, JFR_PLAIN},
    {"short", JFR_SHORT, JFR_PLAIN},
    {"int", JFR_INT, JFR_PLAIN},
    {"long", JFR_LONG, JFR_PLAIN},
    {"float", JFR_FLOAT, JFR_PLAIN},
    {"double", JFR_DOUBLE, JFR_PLAIN},
    {"java.lang.String", JFR_STRING, JFR_PLAIN},
    {"java.lang.Class", JFR_STRUCT, JFR_CLASS},
    {"jdk.types.StackTrace", JFR_STRUCT, JFR_STACK},
    {"jdk.ActiveSetting", JFR_STRUCT, JFR_SETTING},
    {"jdk.JVMInformation", JFR_STRUCT, JFR_JVM_INFORMATION},
    {"jdk.DataLoss", JFR_STRUCT, JFR_DATA_LOSS},
};

static const struct {
  const char *annotation;
  const char *value; /* NULL: any */
  Unit unit;
  int64_t ns_per_unit;
} UNITS[] = {
    {"jdk.jfr.Timespan", "TICKS", UNIT_NS, 0},
    {"jdk.jfr.Timespan", "MICROSECONDS", UNIT_NS, 1000},
    {"jdk.jfr.Timespan", "MILLISECONDS", UNIT_NS, 1000000},
    {"jdk.jfr.Timespan", "SECONDS", UNIT_NS, NS_PER_SECOND},
    {"jdk.jfr.Timespan", NULL, UNIT_NS, 1},
    {"jdk.jfr.Timestamp", "TICKS", UNIT_TIME, 0},
    {"jdk.jfr.Timestamp", "NANOSECONDS_SINCE_EPOCH", UNIT_TIME, 1},
    {"jdk.jfr.Timestamp", NULL, UNIT_TIME, 1000000},
    {"jdk.jfr.DataAmount", "BITS", UNIT_NONE, 0},
    {"jdk.jfr.DataAmount", NULL, UNIT_BYTES, 0},
    {"jdk.jfr.MemoryAddress", NULL, UNIT_ADDRESS, 0},
    {"jdk.jfr.Percentage", NULL, UNIT_RATIO, 0},
};

static bool is(const char *text, const char *expected) {
  return text && text[0] == expected[0] && strcmp(text, expected) == 0;
}

static uint64_t to_id(const char *text) {
  return text ? strtoull(text, NULL, 10) : 0;
}

static bool damaged(Parser *parser, const char *what) {
  return source_fail(parser->source, parser->offset, "the metadata %s: " JFR_DAMAGED, what);
}

static bool read_strings(Parser *parser) {
  Arena *arena = &parser->metadata->arena;
  parser->string_count = jfr_count(&parser->cursor);
  parser->strings = arena_alloc(arena, parser->string_count, sizeof *parser->strings);
  if (!parser->strings)
    return source_no_memory(parser->source);
  for (size_t i = 0; i < parser->string_count && !parser->cursor.failed; i++) {
    Value text;
    if (!jfr_read_string(&parser->cursor, arena, &text))
      return source_no_memory(parser->source);
    parser->strings[i] = arena_copy(arena, text.text, text.size);
    if (!parser->strings[i])
      return source_no_memory(parser->source);
  }
  return !parser->cursor.failed || damaged(parser, "has a broken string table");
}

static const char *next_string(Parser *parser) {
  uint64_t index = jfr_varint(&parser->cursor);
  if (index < parser->string_count)
    return parser->strings[index];
  cursor_fail(&parser->cursor);
  return "";
}

static Attributes read_attributes(Parser *parser) {
  Attributes found = {.name = ""};
  for (size_t count = jfr_count(&parser->cursor); count; count--) {
    const char *key = next_string(parser);
    const char *value = next_string(parser);
    const char **slot = is(key, "class")          ? &found.type_id
                        : is(key, "value")        ? &found.value
                        : is(key, "name")         ? &found.name
                        : is(key, "id")           ? &found.id
                        : is(key, "superType")    ? &found.super_type
                        : is(key, "simpleType")   ? &found.simple_type
                        : is(key, "constantPool") ? &found.pooled
                        : is(key, "dimension")    ? &found.dimension
                                                  : NULL;
    if (slot)
      *slot = value;
  }
  return found;
}

/* JDK 9 and 10 had other names for the JVM's types. Like later JDKs, gcm gives them today's. NULL
 * without memory. */
static const char *current_name(Arena *arena, const char *name) {
  static const char *const prefixes[][2] = {{"com.oracle.jdk.", "jdk."},
                                            {"com.oracle.jfr.types.", "jdk.types."}};
  for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
    size_t size = strlen(prefixes[i][0]);
    if (strncmp(name, prefixes[i][0], size) != 0)
      continue;
    char *renamed = arena_alloc(arena, strlen(name) + 1, 1);
    if (renamed)
      stpcpy(stpcpy(renamed, prefixes[i][1]), name + size);
    return renamed;
  }
  return name;
}

static bool add_type(Parser *parser, const Attributes *attributes) {
  const char *name = current_name(&parser->metadata->arena, attributes->name);
  if (!name)
    return source_no_memory(parser->source);
  JfrType type = {
      .name = name,
      .id = to_id(attributes->id),
      .is_event = is(attributes->super_type, "jdk.jfr.Event"),
      .role = is(attributes->simple_type, "true") ? JFR_WRAPPER : JFR_PLAIN,
  };
  for (size_t i = 0; i < COUNT_OF(KNOWN_TYPES); i++)
    if (is(type.name, KNOWN_TYPES[i].name)) {
      type.encoding = KNOWN_TYPES[i].encoding;
      type.role = KNOWN_TYPES[i].role;
    }
  return array_push(&parser->metadata->types, type) || source_no_memory(parser->source);
}

static bool add_field(Parser *parser, const Attributes *attributes) {
  JfrType *owner = &parser->metadata->types.items[parser->metadata->types.count - 1];
  if (++owner->field_count > FIELD_LIMIT)
    return damaged(parser, "has a type of more than the limit of 1024 fields");
  JfrField field = {
      .name = attributes->name,
      .type_id = to_id(attributes->type_id),
      .pooled = is(attributes->pooled, "true"),
      .array = is(attributes->dimension, "1"),
  };
  return array_push(&parser->fields, field) || source_no_memory(parser->source);
}

static bool read_element(Parser *parser, Element parent, unsigned depth) {
  const char *name = next_string(parser);
  Attributes attributes = read_attributes(parser);
  size_t children = jfr_count(&parser->cursor);
  if (parser->cursor.failed)
    return damaged(parser, "has a broken element");
  if (depth > ELEMENT_DEPTH_LIMIT)
    return damaged(parser, "nests deeper than the limit of 16");
  Element element = ELEMENT_OTHER;
  bool added = true;
  if (parent == ELEMENT_ABOVE_CLASSES) {
    element = is(name, "class") ? ELEMENT_CLASS : ELEMENT_ABOVE_CLASSES;
    added = element != ELEMENT_CLASS || add_type(parser, &attributes);
  } else if (parent == ELEMENT_CLASS && is(name, "field")) {
    element = ELEMENT_FIELD;
    added = add_field(parser, &attributes);
  } else if (parent == ELEMENT_FIELD && is(name, "annotation")) {
    Annotation annotation = {parser->fields.count - 1, to_id(attributes.type_id), attributes.value};
    added = array_push(&parser->annotations, annotation) || source_no_memory(parser->source);
  }
  for (; added && children; children--)
    added = read_element(parser, element, depth + 1);
  return added;
}

static void annotate(JfrField *field, const char *annotation, const char *value) {
  field->is_unsigned |= is(annotation, "jdk.jfr.Unsigned");
  if (is(annotation, "jdk.jfr.Label") || is(annotation, "jdk.jfr.Description"))
    return;
  for (size_t i = 0; i < COUNT_OF(UNITS); i++)
    if (is(annotation, UNITS[i].annotation) && (!UNITS[i].value || is(value, UNITS[i].value))) {
      field->unit = UNITS[i].unit;
      field->ns_per_unit = UNITS[i].ns_per_unit;
      return;
    }
}

/* Elements refer to types by id, before or after their description. */
static bool link_types(Parser *parser) {
  JfrMetadata *metadata = parser->metadata;
  JfrField *fields =
      arena_copy(&metadata->arena, parser->fields.items, parser->fields.count * sizeof *fields);
  if (!fields)
    return source_no_memory(parser->source);
  for (size_t i = 0, first = 0; i < metadata->types.count; i++) {
    JfrType *type = &metadata->types.items[i];
    type->fields = fields + first;
    first += type->field_count;
    if (type->role == JFR_WRAPPER && type->field_count != 1)
      type->role = JFR_PLAIN;
    if (type->encoding == JFR_STRING)
      metadata->string = type;
    if (!map_put_pointer(&metadata->by_id, type->id, type))
      return source_no_memory(parser->source);
  }
  for (size_t i = 0; i < parser->fields.count; i++) {
    JfrType *type = fields[i].type = map_get_pointer(&metadata->by_id, fields[i].type_id);
    /* Every value must take a byte or more, which bounds the work that a record can cause. */
    if (!type || (!fields[i].pooled && type->encoding == JFR_STRUCT && !type->field_count))
      return damaged(parser, "has a field of an unknown type");
    fields[i].is_varint = !fields[i].array && (fields[i].pooled || type->encoding >= JFR_CHAR);
  }
  for (size_t i = 0; i < parser->annotations.count; i++) {
    const Annotation *annotation = &parser->annotations.items[i];
    const JfrType *type = map_get_pointer(&metadata->by_id, annotation->type_id);
    if (type)
      annotate(&fields[annotation->field], type->name, annotation->value);
  }
  return true;
}

static void forget_chunk(JfrType *type) {
  map_free(&type->pool);
  map_free(&type->resolved);
  map_free(&type->listed_threads);
  memset(type->recent, 0, sizeof type->recent);
  type->count = 0;
  type->last_thread = NULL;
}

static bool parse(Parser *parser) {
  JfrMetadata *metadata = parser->metadata;
  Cursor text = parser->cursor;
  if (!read_strings(parser) || !read_element(parser, ELEMENT_ABOVE_CLASSES, 0) ||
      !link_types(parser))
    return false;
  metadata->text_size = cursor_left(&text);
  metadata->text = arena_copy(&metadata->arena, text.at, metadata->text_size);
  return metadata->text || source_no_memory(parser->source);
}

bool jfr_read_metadata(Source *source, JfrMetadata *metadata, Cursor body, uint64_t offset) {
  Parser parser = {.source = source, .metadata = metadata, .cursor = body, .offset = offset};
  if (cursor_left(&body) > METADATA_SIZE_LIMIT)
    return damaged(&parser, "is over the limit of 16 MiB");
  for (int i = 0; i < 3; i++)
    jfr_varint(&parser.cursor); /* start, duration, id */
  /* A JVM writes the same into each chunk, until it loads another kind of event. */
  if (metadata->text && metadata->text_size == cursor_left(&parser.cursor) &&
      memcmp(metadata->text, parser.cursor.at, metadata->text_size) == 0) {
    for (size_t i = 0; i < metadata->types.count; i++)
      forget_chunk(&metadata->types.items[i]);
    return true;
  }
  jfr_metadata_free(metadata);
  bool done = parse(&parser);
  array_free(&parser.fields);
  array_free(&parser.annotations);
  return done;
}

void jfr_metadata_free(JfrMetadata *metadata) {
  for (size_t i = 0; i < metadata->types.count; i++)
    forget_chunk(&metadata->types.items[i]);
  array_free(&metadata->types);
  map_free(&metadata->by_id);
  arena_free(&metadata->arena);
  metadata->string = NULL;
  metadata->text = NULL;
}

const JfrField *jfr_find_field(const JfrType *type, const char *name) {
  for (size_t i = 0; i < type->field_count; i++)
    if (is(type->fields[i].name, name))
      return &type->fields[i];
  return NULL;
}
