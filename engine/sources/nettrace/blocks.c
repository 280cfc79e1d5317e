#include "sources/nettrace/blocks.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "base/time.h"
#include "core/event.h"

static const char MAGIC[] = "Nettrace";
static const char SERIALIZER[] = "\x14\0\0\0!FastSerialization.1";

enum {
  MAGIC_SIZE = sizeof MAGIC - 1,
  SERIALIZER_SIZE = sizeof SERIALIZER - 1,
  NEWEST_FORMAT = 6,
  BLOCK_SIZE_LIMIT = 1 << 24,
};

/* Up to format 5, blocks are FastSerialization objects. */
enum {
  TAG_NULL = 1,
  TAG_BEGIN = 4,
  TAG_BEGIN_PRIVATE = 5,
  TAG_END = 6,
  TRACE_OBJECT_SIZE = 48,
  OBJECT_NAME_LIMIT = 64,
  OBJECT_HEAD_LIMIT = OBJECT_NAME_LIMIT + 32,
  NEWEST_TRACE_OBJECT = 5,
  NEWEST_BLOCK_OBJECT = 2,
};

PRINTF_LIKE(2, 3) static NetStatus bad(NetFile *file, const char *format, ...) {
  va_list args;
  va_start(args, format);
  vsnprintf(file->problem, sizeof file->problem, format, args);
  va_end(args);
  return NET_BAD;
}

static NetStatus refuse_version(NetFile *file, const char *what, uint32_t version) {
  return bad(file,
             "%s version %" PRIu32 " is not supported: gcm reads EventPipe formats 3 to %d; %s",
             what, version, NEWEST_FORMAT,
             version < 3 ? "record with .NET Core 2.1 or later" : "look for a newer gcm");
}

static Cursor peek(NetFile *file, size_t wanted) {
  const uint8_t *data = NULL;
  size_t size = reader_peek(file->reader, wanted, &data);
  return cursor_over(data, size, false);
}

static bool skip_prefix(Cursor *cursor, const char *prefix, size_t size) {
  return cursor_left(cursor) >= size && memcmp(cursor->at, prefix, size) == 0 &&
         cursor_skip(cursor, size);
}

bool nettrace_has_magic(const uint8_t *head, size_t size) {
  Cursor cursor = cursor_over(head, size, false);
  return skip_prefix(&cursor, MAGIC, MAGIC_SIZE) ||
         skip_prefix(&cursor, SERIALIZER, SERIALIZER_SIZE);
}

static NetBlockKind object_kind(Cursor name) {
  static const char *const NAMES[] = {
      [NET_BLOCK_TRACE] = "Trace",
      [NET_BLOCK_EVENTS] = "EventBlock",
      [NET_BLOCK_METADATA] = "MetadataBlock",
      [NET_BLOCK_SEQUENCE_POINT] = "SPBlock",
      [NET_BLOCK_STACKS] = "StackBlock",
  };
  for (NetBlockKind kind = NET_BLOCK_TRACE; kind < COUNT_OF(NAMES); kind++)
    if (nettrace_text_is(name, NAMES[kind]))
      return kind;
  return NET_BLOCK_OTHER;
}

/* Reads an object's type, and leaves `head` at what follows it. */
static NetStatus read_object_type(NetFile *file, Cursor *head, NetBlock *block) {
  cursor_skip(head, 2);
  uint32_t version = cursor_u32(head);
  uint32_t oldest_reader = cursor_u32(head);
  uint32_t name_size = cursor_u32(head);
  if (name_size > OBJECT_NAME_LIMIT)
    return bad(file, "a block's name is longer than the limit of %d bytes; the file is damaged",
               OBJECT_NAME_LIMIT);
  block->kind = object_kind(cursor_slice(head, name_size));
  cursor_skip(head, 1);
  if (head->failed)
    return NET_SHORT;
  if (block->kind == NET_BLOCK_TRACE) {
    if (version < 3 || oldest_reader > NEWEST_TRACE_OBJECT)
      return refuse_version(file, "FastSerialization trace", version);
    if (!file->version)
      file->version = version == 3 ? 3 : 4;
  } else if (block->kind != NET_BLOCK_OTHER && oldest_reader > NEWEST_BLOCK_OBJECT) {
    return refuse_version(file, "nettrace block", version);
  }
  return NET_OK;
}

static NetStatus read_object(NetFile *file, NetBlock *block) {
  Cursor head = peek(file, OBJECT_HEAD_LIMIT);
  size_t available = cursor_left(&head);
  uint8_t tag = cursor_u8(&head);
  if (tag == 0) /* also where a crash left zeros in place of unwritten data */
    return NET_SHORT;
  if (tag == TAG_NULL)
    return NET_OK;
  if (tag != TAG_BEGIN && tag != TAG_BEGIN_PRIVATE)
    return bad(file, "byte 0x%02x where a block should begin; the file is damaged", tag);
  NetStatus status = read_object_type(file, &head, block);
  if (status != NET_OK)
    return status;

  bool sized = block->kind != NET_BLOCK_TRACE;
  uint32_t size = sized ? cursor_u32(&head) : TRACE_OBJECT_SIZE;
  if (head.failed)
    return NET_SHORT;
  if (size > BLOCK_SIZE_LIMIT)
    return bad(file, "a block of %" PRIu32 " bytes is over the limit of %d; the file is damaged",
               size, BLOCK_SIZE_LIMIT);
  size_t start = available - cursor_left(&head);
  if (sized)
    start += -(block->offset + start) % 4;

  Cursor whole = peek(file, start + size + 1);
  cursor_skip(&whole, start);
  block->body = cursor_slice(&whole, size);
  tag = cursor_u8(&whole);
  if (tag == 0)
    return NET_SHORT;
  if (tag != TAG_END)
    return bad(file, "a block does not end where its size says; the file is damaged");
  reader_consume(file->reader, start + size + 1);
  return NET_OK;
}

static NetStatus read_plain_block(NetFile *file, NetBlock *block) {
  Cursor whole = peek(file, 4);
  uint32_t word = cursor_u32(&whole);
  uint32_t size = word & 0xffffff;
  block->kind = word >> 24 < NET_BLOCK_OTHER ? word >> 24 : NET_BLOCK_OTHER;
  whole = peek(file, 4 + size);
  cursor_skip(&whole, 4);
  block->body = cursor_slice(&whole, size);
  if (whole.failed)
    return NET_SHORT;
  reader_consume(file->reader, 4 + size);
  return NET_OK;
}

NetStatus nettrace_read_block(NetFile *file, NetBlock *block) {
  *block = (NetBlock){.kind = NET_BLOCK_END, .offset = reader_offset(file->reader)};
  return file->version == 6 ? read_plain_block(file, block) : read_object(file, block);
}

/* Windows' SYSTEMTIME, in UTC. */
static int64_t read_date(Cursor *body) {
  struct tm date = {.tm_year = cursor_u16(body) - 1900};
  date.tm_mon = cursor_u16(body) - 1;
  cursor_skip(body, 2);
  date.tm_mday = cursor_u16(body);
  date.tm_hour = cursor_u16(body);
  date.tm_min = cursor_u16(body);
  date.tm_sec = cursor_u16(body);
  int64_t milliseconds = (int64_t)timegm(&date) * 1000 + cursor_u16(body);
  return milliseconds > 0 ? time_from_ticks(milliseconds, 1000) : NO_TIME;
}

static int32_t read_pid_setting(Cursor *body) {
  int32_t pid = NO_ID;
  for (uint32_t left = cursor_u32(body); left > 0 && !body->failed; left--) {
    Cursor key = nettrace_counted_text(body);
    Cursor value = nettrace_counted_text(body);
    char digits[10] = "";
    if (nettrace_text_is(key, "ProcessId") && cursor_left(&value) < sizeof digits) {
      memcpy(digits, value.at, cursor_left(&value));
      pid = (int32_t)strtol(digits, NULL, 10);
    }
  }
  return pid;
}

static NetStatus read_trace_block(NetFile *file) {
  NetBlock block;
  NetStatus status = nettrace_read_block(file, &block);
  if (status != NET_OK)
    return status;
  if (block.kind != NET_BLOCK_TRACE)
    return bad(file, "the first block does not describe an EventPipe trace; the file is damaged "
                     "or of another kind");
  Cursor *body = &block.body;
  file->sync_unix = read_date(body);
  file->sync_ticks = (int64_t)cursor_u64(body);
  file->ticks_per_second = (int64_t)cursor_u64(body);
  file->pointer_size = cursor_u32(body);
  file->pid = file->version == 6 ? read_pid_setting(body) : (int32_t)cursor_u32(body);
  if (body->failed || file->sync_ticks < 0 || file->ticks_per_second <= 0 ||
      (file->pointer_size != 4 && file->pointer_size != 8))
    return bad(file, "the header has an impossible clock or pointer size; the file is damaged");
  return NET_OK;
}

NetStatus nettrace_read_header(NetFile *file) {
  Cursor head = peek(file, MAGIC_SIZE + SERIALIZER_SIZE);
  size_t available = cursor_left(&head);
  if (available < MAGIC_SIZE + SERIALIZER_SIZE)
    return NET_SHORT;
  skip_prefix(&head, MAGIC, MAGIC_SIZE);
  if (!skip_prefix(&head, SERIALIZER, SERIALIZER_SIZE)) {
    if (cursor_u32(&head) != 0)
      return bad(file, "no known version follows the Nettrace magic; the file is damaged");
    file->version = cursor_u32(&head);
    cursor_skip(&head, 4); /* minor versions only add what a reader may skip */
    if (file->version != NEWEST_FORMAT)
      return refuse_version(file, "nettrace format", file->version);
  }
  reader_consume(file->reader, available - cursor_left(&head));
  return read_trace_block(file);
}
