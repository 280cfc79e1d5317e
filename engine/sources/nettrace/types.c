#include "sources/nettrace/types.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/recording.h"
#include "sources/nettrace/known_events.h"
#include "sources/nettrace/metadata.h"
#include "sources/nettrace/payload.h"

enum { NAME_LIMIT = 1024, ID_LIMIT = 1 << 20, OPCODE_START = 1, OPCODE_STOP = 2 };

static const char *const OPCODES[] = {
    "",
    "Start",
    "Stop",
    "DataCollectionStart",
    "DataCollectionStop",
    "Extension",
    "Reply",
    "Resume",
    "Suspend",
    "Transfer",
};

static bool ends_with(const char *text, const char *suffix) {
  size_t length = strlen(text);
  return length > strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

/* As TraceEvent does: "RequestStart" is "Request/Start", and other opcodes are appended. */
static void write_name(const NetMetadata *metadata, char name[NAME_LIMIT]) {
  int opcode = metadata->opcode;
  size_t length = strlen(metadata->name);
  if (length == 0) {
    snprintf(name, NAME_LIMIT, "EventID(%" PRIu32 ")", metadata->event_id);
    return;
  }
  for (int edge = OPCODE_START; edge <= OPCODE_STOP; edge++)
    if ((opcode < 0 || opcode == edge) && ends_with(metadata->name, OPCODES[edge])) {
      opcode = edge;
      length -= strlen(OPCODES[edge]);
    }
  if (opcode <= 0)
    snprintf(name, NAME_LIMIT, "%s", metadata->name);
  else if (opcode < (int)COUNT_OF(OPCODES))
    snprintf(name, NAME_LIMIT, "%.*s/%s", (int)length, metadata->name, OPCODES[opcode]);
  else
    snprintf(name, NAME_LIMIT, "%s/%d", metadata->name, opcode);
}

/* `layout`, if given, replaces the fields of the metadata. */
static Schema *declare(NetTypes *types, const NetMetadata *metadata, const char *name,
                       const char *layout) {
  NetLayout *object = arena_copy(&types->arena, &metadata->fields, sizeof *object);
  bool described =
      object &&
      (!layout || nettrace_parse_layout(&types->arena, types->file->pointer_size, layout, object));
  const Field *fields = described ? nettrace_fields(&types->arena, object) : NULL;
  if (!fields) {
    source_no_memory(types->source);
    return NULL;
  }
  char full_name[2 * NAME_LIMIT];
  snprintf(full_name, sizeof full_name, "%s/%s", metadata->provider, name);
  return source_declare(types->source, &(Schema){.name = full_name,
                                                 .fields = fields,
                                                 .field_count = object->count,
                                                 .ops = types->ops,
                                                 .detail = object});
}

static bool declare_type(NetTypes *types, const NetMetadata *metadata, NetType *type) {
  const NetKnownEvent *known = nettrace_known_event(metadata->provider, metadata->event_id);
  const char *layout = known ? known->layout : NULL;
  if (!known && metadata->fields.count == 0)
    layout = nettrace_fallback_layout(metadata->provider, metadata->name);
  char name[NAME_LIMIT];
  write_name(metadata, name);
  type->schema = declare(types, metadata, known && known->name ? known->name : name, layout);
  type->variant = known ? known->variant : NULL;
  if (!type->schema || !type->variant)
    return type->schema != NULL;
  type->variant_schema = declare(types, metadata, type->variant->name, type->variant->layout);
  return type->variant_schema != NULL;
}

static NetType *new_type(NetTypes *types, Cursor row) {
  NetMetadata metadata;
  NetParse parse = nettrace_parse_metadata(types->file, row, &types->arena, &metadata);
  if (parse == NET_MALFORMED)
    return NULL;
  NetType *type = parse == NET_PARSED ? arena_alloc(&types->arena, 1, sizeof *type) : NULL;
  if (!type)
    source_no_memory(types->source);
  return type && declare_type(types, &metadata, type) ? type : NULL;
}

static bool add_row(void *context, uint32_t id, Cursor row) {
  NetTypes *types = context;
  const char *bytes = intern(&types->rows, row.at, cursor_left(&row));
  if (!bytes)
    return source_no_memory(types->source);
  void **type = interned_attachment(bytes);
  if (!*type)
    *type = new_type(types, row);
  if (!*type || types->by_id.count == ID_LIMIT)
    return false;
  return map_put_pointer(&types->by_id, id, *type) || source_no_memory(types->source);
}

bool nettrace_types_add(NetTypes *types, const NetBlock *block) {
  return nettrace_each_metadata(types->file, block->body, add_row, types) ||
         source_fail(types->source, block->offset,
                     "a block's descriptions of events are damaged, or over a limit (%d fields, "
                     "%d levels, %d types); record the trace again",
                     NET_MEMBER_LIMIT, NET_DEPTH_LIMIT, ID_LIMIT);
}

Schema *nettrace_variant_schema(const NetType *type, const uint8_t *payload, size_t size) {
  Cursor units = cursor_over(payload, size, false);
  const char *letter = strrchr(type->variant->name, '/');
  do {
    if (cursor_u16(&units) != *++letter)
      return type->schema;
  } while (*letter);
  return type->variant_schema;
}

void nettrace_types_free(NetTypes *types) {
  map_free(&types->by_id);
  interner_free(&types->rows);
  arena_free(&types->arena);
}
