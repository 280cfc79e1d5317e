#include "sources/nettrace/metadata.h"

#include "sources/nettrace/payload.h"
#include "sources/nettrace/rows.h"

/* Three generations of field descriptions. */
typedef enum Dialect { TYPE_FIRST, SIZED, COMPACT } Dialect;

typedef struct Parser {
  Arena *arena;
  Dialect dialect;
  bool no_memory;
  bool has_booleans;
} Parser;

enum {
  TAG_OPCODE = 1,
  TAG_SIZED_FIELDS = 2,
  TAG_KEYWORDS = 3,
  TAG_MESSAGE = 4,
  TAG_DESCRIPTION = 5,
  TAG_KEY_VALUE = 6,
  TAG_PROVIDER_GUID = 7,
  TAG_LEVEL = 8,
  TAG_VERSION = 9,
};

bool nettrace_each_metadata(const NetFile *file, Cursor block, NetMetadataTaker *take,
                            void *context) {
  if (file->version == 6) {
    cursor_skip(&block, cursor_u16(&block));
    while (cursor_left(&block) > 0) {
      Cursor row = cursor_slice(&block, cursor_u16(&block));
      uint32_t id = (uint32_t)cursor_varint(&row);
      if (row.failed || !take(context, id, row))
        return false;
    }
    return !block.failed;
  }
  NetRow row = nettrace_rows(file, block);
  while (nettrace_next_row(&row)) {
    if (row.metadata_id != 0) /* format 3 mixes events in */
      continue;
    Cursor payload = cursor_over(row.payload, row.size, false);
    uint32_t id = cursor_u32(&payload);
    if (payload.failed || !take(context, id, payload))
      return false;
  }
  return !row.rest.failed;
}

static void *checked(Parser *parser, Cursor *at, void *memory) {
  if (!memory) {
    parser->no_memory = true;
    cursor_fail(at);
  }
  return memory;
}

static const char *parse_text(Parser *parser, Cursor *at) {
  size_t size;
  char *text;
  if (parser->dialect == COMPACT) {
    Cursor bytes = nettrace_counted_text(at);
    text = arena_copy(parser->arena, bytes.at, cursor_left(&bytes));
  } else {
    text = nettrace_to_utf8(parser->arena, nettrace_utf16_text(at), &size);
  }
  return checked(parser, at, text) ? text : "";
}

static void parse_members(Parser *parser, Cursor *at, NetLayout *object, int depth);

static void parse_type(Parser *parser, Cursor *at, NetLayout *layout, int depth) {
  uint32_t code = parser->dialect == COMPACT ? cursor_u8(at) : cursor_u32(at);
  bool is_array = code == NET_ARRAY || code == NET_FIXED_ARRAY || code == NET_RELATIVE_ARRAY ||
                  code == NET_LOCATED_ARRAY;
  bool readable = code <= NET_BOOLEAN8 && !(is_array && parser->dialect == TYPE_FIRST);
  layout->code = readable ? code : NET_OPAQUE;
  parser->has_booleans |= code == NET_BOOLEAN32;
  if (depth > NET_DEPTH_LIMIT) {
    cursor_fail(at);
  } else if (code == NET_OBJECT) {
    parse_members(parser, at, layout, depth + 1);
  } else if (is_array && readable) {
    NetLayout *item = checked(parser, at, arena_alloc(parser->arena, 1, sizeof *item));
    if (item)
      parse_type(parser, at, item, depth + 1);
    layout->inner = item;
    if (code == NET_FIXED_ARRAY)
      layout->count = cursor_u16(at);
  }
}

static void parse_member(Parser *parser, Cursor *at, NetLayout *member, int depth) {
  if (parser->dialect == TYPE_FIRST) {
    parse_type(parser, at, member, depth);
    member->name = parse_text(parser, at);
    return;
  }
  uint64_t size = parser->dialect == COMPACT ? cursor_u16(at) : (uint64_t)cursor_u32(at) - 4;
  Cursor description = cursor_slice(at, size);
  member->name = parse_text(parser, &description);
  parse_type(parser, &description, member, depth);
  if (description.failed)
    cursor_fail(at);
}

static void parse_members(Parser *parser, Cursor *at, NetLayout *object, int depth) {
  uint32_t count = parser->dialect == COMPACT ? cursor_u16(at) : cursor_u32(at);
  if (count > NET_MEMBER_LIMIT || count > cursor_left(at)) {
    cursor_fail(at);
    return;
  }
  NetLayout *members = checked(parser, at, arena_alloc(parser->arena, count, sizeof *members));
  for (uint32_t i = 0; members && i < count && !at->failed; i++)
    parse_member(parser, at, &members[i], depth);
  object->code = NET_OBJECT;
  object->count = count;
  object->inner = members;
}

static void parse_tags(Parser *parser, Cursor *row, NetMetadata *metadata) {
  while (cursor_left(row) > 0) {
    uint32_t size = cursor_u32(row);
    uint8_t tag = cursor_u8(row);
    Cursor data = cursor_slice(row, size);
    if (tag == TAG_OPCODE) {
      metadata->opcode = cursor_u8(&data);
    } else if (tag == TAG_SIZED_FIELDS) {
      parser->dialect = SIZED;
      parse_members(parser, &data, &metadata->fields, 0);
    }
    if (data.failed)
      cursor_fail(row);
  }
}

/* Format 6's options have no size, so an unknown one ends the search. */
static int find_opcode(Cursor options) {
  while (cursor_left(&options) > 0) {
    uint8_t tag = cursor_u8(&options);
    if (tag == TAG_OPCODE)
      return cursor_u8(&options);
    if (tag == TAG_KEY_VALUE)
      nettrace_counted_text(&options);
    if (tag == TAG_MESSAGE || tag == TAG_DESCRIPTION || tag == TAG_KEY_VALUE)
      nettrace_counted_text(&options);
    else if (tag == TAG_KEYWORDS || tag == TAG_PROVIDER_GUID)
      cursor_skip(&options, tag == TAG_KEYWORDS ? sizeof(uint64_t) : NET_GUID_SIZE);
    else if (tag == TAG_LEVEL || tag == TAG_VERSION)
      cursor_skip(&options, 1);
    else
      break;
  }
  return -1;
}

NetParse nettrace_parse_metadata(const NetFile *file, Cursor row, Arena *arena,
                                 NetMetadata *metadata) {
  enum { KEYWORDS_VERSION_LEVEL_SIZE = 16 };
  Parser parser = {arena, file->version == 6 ? COMPACT : TYPE_FIRST, false, false};
  *metadata = (NetMetadata){.opcode = -1, .fields = {.code = NET_OBJECT}};
  metadata->provider = parse_text(&parser, &row);
  metadata->event_id = file->version == 6 ? (uint32_t)cursor_varint(&row) : cursor_u32(&row);
  metadata->name = parse_text(&parser, &row);
  if (file->version == 6) {
    parse_members(&parser, &row, &metadata->fields, 0);
    if (cursor_left(&row) > 0)
      metadata->opcode = find_opcode(cursor_slice(&row, cursor_u16(&row)));
  } else {
    cursor_skip(&row, KEYWORDS_VERSION_LEVEL_SIZE);
    if (cursor_left(&row) > 0)
      parse_members(&parser, &row, &metadata->fields, 0);
    if (file->version > 3)
      parse_tags(&parser, &row, metadata);
  }
  if (row.failed)
    return parser.no_memory ? NET_NO_MEMORY : NET_MALFORMED;

  /* EventSource.Write wraps an event's fields in one struct without a name. */
  const NetLayout *first = metadata->fields.inner;
  if (metadata->fields.count == 1 && first->code == NET_OBJECT && !first->name[0])
    metadata->fields = *first;
  metadata->fields.has_booleans = parser.has_booleans;
  return NET_PARSED;
}
