#include "sources/jfr/notices.h"

#include <inttypes.h>

#include "core/recording.h"
#include "sources/jfr/schemas.h"
#include "sources/jfr/values.h"
#include "sources/jfr/wire.h"

static bool says(const JfrChunk *chunk, JfrPlace event, const char *field, const char *expected) {
  Value text = jfr_text(chunk, jfr_member(chunk, event, field));
  return text.size == strlen(expected) && memcmp(text.text, expected, text.size) == 0;
}

/* The metadata lists every type that the JVM knows. One that never occurs is declared only if it
 * was enabled, for only then does its absence mean zero. */
static bool read_setting(JfrChunk *chunk, JfrPlace event) {
  if (!says(chunk, event, "name", "enabled") || !says(chunk, event, "value", "true"))
    return true;
  int64_t id = jfr_integer(jfr_member(chunk, event, "id"), -1);
  JfrType *type = map_get_pointer(&chunk->metadata.by_id, (uint64_t)id);
  return !type || !type->is_event || jfr_declare(chunk, type);
}

bool jfr_read_notices(JfrChunk *chunk) {
  Source *source = chunk->file->source;
  int64_t lost_bytes = 0;
  for (size_t i = 0; i < chunk->notices.count; i++) {
    Cursor at = jfr_chunk_at(chunk, chunk->notices.items[i]);
    JfrPlace event = {.cursor = jfr_record(&at)};
    event.type = map_get_pointer(&chunk->metadata.by_id, jfr_varint(&event.cursor));
    if (event.type->role == JFR_JVM_INFORMATION) {
      int64_t pid = jfr_integer(jfr_member(chunk, event, "pid"), 0);
      chunk->file->pid = pid > 0 && pid <= INT32_MAX ? (int32_t)pid : NO_ID;
    } else if (event.type->role == JFR_DATA_LOSS) {
      source->lost++;
      lost_bytes = time_add(lost_bytes, jfr_integer(jfr_member(chunk, event, "amount"), 0));
    } else if (!read_setting(chunk, event)) {
      return false;
    }
  }
  chunk->pid = chunk->file->pid;
  if (lost_bytes)
    source_warn(source,
                "the JVM dropped %" PRId64 " bytes of events in the chunk at offset %" PRIu64
                ", and each gap counts as one lost event; raise "
                "-XX:FlightRecorderOptions:memorysize or record fewer events",
                lost_bytes, chunk->header.offset);
  return !error_failed(&source->recording->error);
}
