#include "sources/nettrace/layout.h"

#include <string.h>

uint32_t nettrace_fixed_size(NetCode code) {
  static const uint8_t SIZES[NET_CODE_COUNT] = {
      [NET_BOOLEAN32] = 4, [NET_UTF16_UNIT] = 2, [NET_I8] = 1,    [NET_U8] = 1,
      [NET_I16] = 2,       [NET_U16] = 2,        [NET_I32] = 4,   [NET_U32] = 4,
      [NET_I64] = 8,       [NET_U64] = 8,        [NET_F32] = 4,   [NET_F64] = 8,
      [NET_DECIMAL] = 16,  [NET_DATE] = 8,       [NET_GUID] = 16, [NET_UTF8_UNIT] = 1,
      [NET_BOOLEAN8] = 1,
  };
  return SIZES[code];
}

typedef struct NamedType {
  const char *name;
  NetCode code;
  Unit unit;
  bool pointer_sized;
  const char *symbols;
} NamedType;

static const NamedType TYPES[] = {
    {"u8", .code = NET_U8},
    {"u16", .code = NET_U16},
    {"u32", .code = NET_U32},
    {"i32", .code = NET_I32},
    {"u64", .code = NET_U64},
    {"f64", .code = NET_F64},
    {"bool", .code = NET_BOOLEAN32},
    {"guid", .code = NET_GUID},
    {"text", .code = NET_STRING},
    {"utf8", .code = NET_UTF8_UNIT},
    {"varuint", .code = NET_VARUINT},
    {"varaddress", .code = NET_VARUINT, .unit = UNIT_ADDRESS},
    {"id", .code = NET_U64, .unit = UNIT_ADDRESS},
    {"bytes", .code = NET_U64, .unit = UNIT_BYTES},
    {"pointer", .unit = UNIT_ADDRESS, .pointer_sized = true},
    {"size", .unit = UNIT_BYTES, .pointer_sized = true},
    {"reason", .code = NET_U32,
     .symbols = "AllocSmall Induced LowMemory Empty AllocLarge OutOfSpaceSOH OutOfSpaceLOH "
                "InducedNotForced Internal InducedLowMemory InducedCompacting LowMemoryHost "
                "PMFullGC LowMemoryHostBlocking BGCTuningSOH BGCTuningLOH BGCStepping "
                "InducedAggressive"},
    {"collection", .code = NET_U32, .symbols = "NonConcurrentGC BackgroundGC ForegroundGC"},
    {"allocation", .code = NET_U32, .symbols = "Small Large Pinned"},
    {"suspension", .code = NET_U32,
     .symbols = "SuspendOther SuspendForGC SuspendForAppDomainShutdown SuspendForCodePitching "
                "SuspendForShutdown SuspendForDebugger SuspendForGCPrep SuspendForDebuggerSweep"},
    {"root", .code = NET_U32,
     .symbols = "MarkStack MarkFQ MarkHandles MarkOlder MarkSizedRef MarkOverflow "
                "MarkDependentHandles MarkNewFQ MarkSteal MarkBGCRoots"},
};

typedef struct Parser {
  Arena *arena;
  uint32_t pointer_size;
  const char *at;
} Parser;

static bool accept(Parser *parser, const char *token) {
  size_t length = strlen(token);
  if (strncmp(parser->at, token, length) != 0)
    return false;
  parser->at += length;
  return true;
}

static const char *parse_word(Parser *parser) {
  size_t length = strcspn(parser->at, " :=[{}");
  parser->at += length;
  return arena_copy(parser->arena, parser->at - length, length);
}

static bool parse_members(Parser *parser, NetLayout *object, bool aligned);

static bool parse_type(Parser *parser, NetLayout *layout) {
  NetCode array = accept(parser, "[]")      ? NET_COUNTED_ARRAY
                  : accept(parser, "[u16]") ? NET_ARRAY
                  : accept(parser, "[*]")   ? NET_TRAILING_ARRAY
                                            : NET_OPAQUE;
  if (array != NET_OPAQUE) {
    NetLayout *item = arena_alloc(parser->arena, 1, sizeof *item);
    layout->code = array;
    layout->inner = item;
    return item && parse_type(parser, item);
  }
  bool aligned = accept(parser, "aligned");
  if (accept(parser, "{"))
    return parse_members(parser, layout, aligned);
  for (const NamedType *type = TYPES; type < TYPES + COUNT_OF(TYPES); type++)
    if (accept(parser, type->name)) {
      NetCode pointer = parser->pointer_size == 4 ? NET_U32 : NET_U64;
      layout->code = type->pointer_sized ? pointer : type->code;
      layout->unit = type->unit;
      layout->symbols = type->symbols;
      return true;
    }
  return false;
}

static bool parse_member(Parser *parser, NetLayout *member) {
  member->name = parse_word(parser);
  if (!member->name)
    return false;
  member->holds_length = strstr(member->name, "Count") || strcmp(member->name, "DataSize") == 0;
  if (accept(parser, ":"))
    return parse_type(parser, member);
  accept(parser, "=");
  member->code = NET_SUM;
  member->unit = UNIT_BYTES;
  member->summed = parse_word(parser);
  return member->summed != NULL;
}

static void align_members(NetLayout *members, uint32_t count) {
  for (uint32_t i = 0, offset = 0; i < count; i++) {
    uint32_t size = nettrace_fixed_size(members[i].code);
    members[i].padding = (uint8_t)(-offset & (size - 1));
    offset += members[i].padding + size;
  }
}

static bool parse_members(Parser *parser, NetLayout *object, bool aligned) {
  size_t most = 1;
  for (const char *at = parser->at; *at; at++)
    most += *at == ' ';
  NetLayout *members = arena_alloc(parser->arena, most, sizeof *members);
  if (!members)
    return false;
  object->code = NET_OBJECT;
  object->inner = members;
  while (*parser->at && !accept(parser, "}"))
    if (!accept(parser, " ") && !parse_member(parser, &members[object->count++]))
      return false;
  if (aligned)
    align_members(members, object->count);
  return true;
}

bool nettrace_parse_layout(Arena *arena, uint32_t pointer_size, const char *text,
                           NetLayout *object) {
  *object = (NetLayout){0};
  return parse_members(&(Parser){arena, pointer_size, text}, object, false);
}
