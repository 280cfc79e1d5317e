#include "sources/tracejson/stream.h"

#include "core/recording.h"

enum { VALUE_SIZE_LIMIT = 64 * 1024 * 1024, PREAMBLE_LIMIT = 16 * 1024 * 1024, FIRST_PEEK = 4096 };

static TraceMember member_named(JsonText key) {
  return text_is(key, "pid")    ? MEMBER_PID
         : text_is(key, "tid")  ? MEMBER_TID
         : text_is(key, "ts")   ? MEMBER_TS
         : text_is(key, "tts")  ? MEMBER_TTS
         : text_is(key, "ph")   ? MEMBER_PH
         : text_is(key, "cat")  ? MEMBER_CAT
         : text_is(key, "name") ? MEMBER_NAME
         : text_is(key, "dur")  ? MEMBER_DUR
         : text_is(key, "tdur") ? MEMBER_TDUR
         : text_is(key, "args") ? MEMBER_ARGS
         : text_is(key, "id")   ? MEMBER_ID
                                : MEMBER_COUNT;
}

static void scan_event(JsonScan *scan, TraceObject *object) {
  scan_peek(scan);
  *object = (TraceObject){.whole.text = (const char *)scan->cursor.at};
  scan_expect(scan, '{');
  for (JsonText key; scan_key(scan, &key);) {
    TraceMember member = member_named(key);
    JsonText value = scan_value(scan);
    if (member < MEMBER_COUNT)
      object->members[member] = value;
  }
  object->whole.size = (size_t)((const char *)scan->cursor.at - object->whole.text);
}

static StreamPlace scan_opening(JsonScan *scan) {
  static const uint8_t byte_order_mark[] = {0xef, 0xbb, 0xbf};
  if (scan_peek(scan) == byte_order_mark[0])
    for (size_t i = 0; i < sizeof byte_order_mark; i++)
      scan_expect(scan, byte_order_mark[i]);
  if (scan_accept(scan, '['))
    return PLACE_BARE_EVENTS;
  scan_expect(scan, '{');
  return PLACE_MEMBERS;
}

static StreamPlace scan_outer_member(JsonScan *scan) {
  JsonText key;
  if (!scan_key(scan, &key))
    return PLACE_OUTSIDE;
  if (text_is(key, "traceEvents")) {
    scan_expect(scan, '[');
    return PLACE_EVENTS;
  }
  scan_value(scan);
  return PLACE_MEMBERS;
}

/* Steps over one part of the file and returns the place after it. Sets the object if the part is an
 * event. */
static StreamPlace scan_part(JsonScan *scan, StreamPlace place, TraceObject *object) {
  object->whole.text = NULL;
  if (place == PLACE_OUTSIDE)
    return scan_opening(scan);
  if (place == PLACE_MEMBERS)
    return scan_outer_member(scan);
  scan_accept(scan, ',');
  if (scan_accept(scan, ']'))
    return place == PLACE_EVENTS ? PLACE_MEMBERS : PLACE_OUTSIDE;
  scan_event(scan, object);
  return place;
}

typedef enum Likeness { UNLIKE_TRACE, LIKE_TRACE, UNDECIDED } Likeness;

static Likeness likeness_of(const uint8_t *head, size_t size) {
  JsonScan scan = scan_over(head, size);
  TraceObject object;
  StreamPlace place = PLACE_OUTSIDE;
  do
    place = scan_part(&scan, place, &object);
  while (place == PLACE_MEMBERS && !scan.cursor.failed);
  if (place == PLACE_BARE_EVENTS) {
    scan_event(&scan, &object);
    const JsonText *members = object.members;
    bool has_place =
        members[MEMBER_PID].text || members[MEMBER_TID].text || members[MEMBER_TS].text;
    if (members[MEMBER_PH].text && (has_place || members[MEMBER_NAME].text))
      return LIKE_TRACE;
  }
  if (scan.cursor.failed && !scan.broken)
    return UNDECIDED;
  return place == PLACE_EVENTS && !scan.broken ? LIKE_TRACE : UNLIKE_TRACE;
}

/* Other members, of any size, may come before the events. */
bool tracejson_looks_like_trace(Reader *reader) {
  for (size_t wanted = SOURCE_HEAD_SIZE;; wanted *= 4) {
    const uint8_t *head;
    size_t size = reader_peek(reader, wanted, &head);
    Likeness likeness = likeness_of(head, size);
    if (likeness != UNDECIDED || size < wanted || wanted >= PREAMBLE_LIMIT)
      return likeness == LIKE_TRACE;
  }
}

/* The format lets a bare list go without its closing bracket. */
static SourceStep end_of_file(TraceStream *stream, const uint8_t *rest, size_t size) {
  if (error_failed(&stream->source->recording->error))
    return SOURCE_FAILED;
  JsonScan scan = scan_over(rest, size);
  scan_accept(&scan, ',');
  scan_peek(&scan);
  if (stream->place == PLACE_OUTSIDE && scan.cursor.failed)
    return SOURCE_END;
  if (stream->source->recording->follow)
    return SOURCE_IDLE;
  if (stream->place != PLACE_BARE_EVENTS || !scan.cursor.failed)
    source_cut(stream->source, reader_offset(stream->reader) + size, "the list of trace events");
  return SOURCE_END;
}

static SourceStep refuse(TraceStream *stream, const char *why) {
  source_fail(stream->source, reader_offset(stream->reader), "%s", why);
  return SOURCE_FAILED;
}

SourceStep tracejson_next_object(TraceStream *stream, TraceObject *object) {
  for (size_t wanted = FIRST_PEEK;;) {
    const uint8_t *data;
    size_t size = reader_peek(stream->reader, wanted, &data);
    JsonScan scan = scan_over(data, size);
    StreamPlace place = scan_part(&scan, stream->place, object);
    if (scan.broken)
      return refuse(stream, "what follows is not valid JSON; remove it, or record the trace again");
    if (!scan.cursor.failed) {
      reader_consume(stream->reader, size - cursor_left(&scan.cursor));
      stream->place = place;
      if (object->whole.text)
        return SOURCE_EVENT;
      wanted = FIRST_PEEK;
    } else if (size < wanted) {
      return end_of_file(stream, data, size);
    } else if (size >= VALUE_SIZE_LIMIT) {
      return refuse(stream, "a JSON value is over the limit of 64 MiB, or lacks a closing quote");
    } else {
      wanted = size * 2;
    }
  }
}
