#include "sources/text/repeats.h"

#include <string.h>

enum {
  SAME_STAMP_REACH = 64,
  NEAR_REACH = 4096,
  /* Two runs can begin with the same few lines, but not with this many. */
  CONVINCING_LINES = 64,
  LOOK_AHEAD_ENTRIES = 8192,
  CANDIDATE_LIMIT = 64,
  TRAILING_LIMIT = 4096,
  START_LIMIT = 1 << 16,
  /* A log whose stamps go back all the time must not take quadratic time. */
  SEARCH_ALLOWANCE = 64,
  SEARCH_LIMIT = 32 * REPEAT_MEMORY,
};

static uint64_t mix_pair(uint64_t hash, const char *bytes) {
  uint64_t words[2];
  memcpy(words, bytes, sizeof words);
  return hash_mix(hash ^ words[0]) + hash_mix(words[1] + 1);
}

/* Every stamped line is hashed, so this takes 16 bytes a step where hash_bytes takes 8. It is never
 * 0. */
static uint32_t hash_line(const char *text, size_t size) {
  enum { STEP = 16 };
  if (size < STEP)
    return (uint32_t)hash_bytes(text, size) | 1;
  uint64_t hash = size;
  for (size_t at = 0; at + STEP < size; at += STEP)
    hash = mix_pair(hash, text + at);
  return (uint32_t)hash_mix(mix_pair(hash, text + size - STEP)) | 1;
}

static uint32_t hash_of(const Batch *batch, const Entry *entry) {
  return hash_line(batch_text(batch, entry), entry->size);
}

/* How the lines from some entry on compare with those from a remembered one on. */
typedef struct Match {
  size_t lines;
  size_t varied; /* of those, the ones that differ from the two before them */
  bool is_bare;  /* they have neither times nor numbers */
  bool has_unique;
  bool ends;     /* the remembered lines or the input end with it */
  int64_t after; /* the time of the first line that differs, or INT64_MIN */
} Match;

static Match compare(const Repeats *repeats, BatchWriter *writer, size_t index, size_t candidate) {
  Match match = {.is_bare = true, .after = INT64_MIN};
  for (size_t last = index + LOOK_AHEAD_ENTRIES; index < last; index++) {
    const Entry *entry = batch_look_ahead(writer, index);
    if (!entry) {
      match.ends = true;
      break;
    }
    if (!entry->is_stamped)
      continue;
    if (hash_of(writer->batch, entry) != repeats->hashes.items[candidate + match.lines]) {
      match.after = entry->stamp.time;
      break;
    }
    const uint32_t *hash = &repeats->hashes.items[candidate + match.lines];
    match.varied += match.lines >= 2 && hash[0] != hash[-1] && hash[0] != hash[-2];
    match.is_bare &= stamp_is_bare(&entry->stamp);
    match.lines++;
    match.has_unique |= entry->stamp.is_unique;
    match.ends = candidate + match.lines == repeats->hashes.count;
    if (match.ends || match.lines == CONVINCING_LINES || (match.has_unique && match.lines > 1))
      break;
  }
  return match;
}

static bool is_convincing(const Match *match, bool is_near, int64_t latest) {
  if (match->is_bare)
    return match->varied >= 2 && (match->ends || match->lines == CONVINCING_LINES);
  bool resumes = latest != INT64_MIN && match->after >= latest;
  /* Among many hashes, one alone may be equal by chance. */
  if (match->lines == 1 && !is_near)
    return match->has_unique && (match->ends || resumes);
  return match->has_unique || match->lines == CONVINCING_LINES ||
         (match->lines > 1 && match->ends) || resumes;
}

static size_t reach_of(const Repeats *repeats, const Entry *entry, Advance advance) {
  switch (repeats->starts_file ? ADVANCE_BACK : advance) {
  case ADVANCE_FORWARD:
    return 0;
  case ADVANCE_NONE:
    return entry->stamp.is_unique ? SAME_STAMP_REACH : 0;
  case ADVANCE_JITTER:
    return NEAR_REACH;
  default:
    return repeats->searched < SEARCH_LIMIT ? REPEAT_MEMORY : SAME_STAMP_REACH;
  }
}

/* Returns 1 + the index of the remembered line that the entry repeats, or 0. */
static size_t search(Repeats *repeats, BatchWriter *writer, size_t index, uint32_t hash,
                     size_t reach, int64_t latest) {
  size_t count = repeats->hashes.count;
  size_t first = count > reach ? count - reach : 0;
  if (reach > NEAR_REACH)
    repeats->searched += count - first;
  int candidates = 0;
  for (size_t at = count; at-- > first;) {
    if (repeats->hashes.items[at] != hash)
      continue;
    /* Each of many runs may begin alike, and a copy of the whole log begins with the first. */
    if (++candidates > CANDIDATE_LIMIT && at > 0)
      continue;
    Match match = compare(repeats, writer, index, at);
    if (is_convincing(&match, count - at <= NEAR_REACH, latest))
      return at + 1;
  }
  return 0;
}

/* A line about a short pause can come twice in a row in a sound log, even several such lines. They
 * are doubled only if that holds from the start of the run. */
static bool is_doubling(const Repeats *repeats, BatchWriter *writer, size_t index) {
  enum { PAIRS = 8 };
  const LineStamp *stamp = &writer->batch->entries.items[index].stamp;
  if (repeats->is_doubled || stamp->is_unique || stamp->starts_run)
    return true;
  if (!repeats->follows_start)
    return false;
  const Batch *batch = writer->batch;
  size_t pairs = 0, changes = 0;
  for (const Entry *second;
       pairs < PAIRS && (second = batch_look_ahead(writer, index + 2 * (pairs + 1))); pairs++) {
    if (hash_of(batch, second) != hash_of(batch, second - 1))
      return false;
    changes += hash_of(batch, second) != hash_of(batch, second - 2);
  }
  return pairs > 0 && changes + 1 >= pairs && changes > 0;
}

static bool check_unstamped(Repeats *repeats, const Batch *batch, const Entry *entry) {
  if (!repeats_needs_lines(repeats)) {
    repeats->previous = 0;
    return false;
  }
  uint32_t hash = hash_of(batch, entry);
  bool is_adjacent = hash == repeats->previous;
  repeats->previous = hash;
  if (repeats->expected || (repeats->is_doubled && is_adjacent))
    return true;
  bool is_echo =
      repeats->echoes && hash == repeats->trailing.items[repeats->trailing.count - repeats->echoes];
  repeats->echoes = is_echo ? repeats->echoes - 1 : 0;
  return is_echo;
}

/* Of the entries before `end`, the index of the first after the last stamped one that was kept. */
static size_t trailing_start(const Batch *batch, size_t end) {
  size_t start = end;
  for (const Entry *entry; start > 0 && end - start < TRAILING_LIMIT; start--)
    if ((entry = &batch->entries.items[start - 1])->is_stamped && !entry->is_dropped)
      break;
  return start;
}

static void add_trailing(Repeats *repeats, const char *text, size_t size) {
  /* Without memory, it only finds fewer repeats. */
  if (repeats->trailing.count < TRAILING_LIMIT)
    (void)array_push(&repeats->trailing, hash_line(text, size));
}

void repeats_note_trailing(Repeats *repeats, const BatchWriter *writer, size_t end) {
  const Batch *batch = writer->batch;
  size_t start = trailing_start(batch, end);
  if (repeats->expected || repeats->echoes)
    return;
  if (start > 0)
    repeats->trailing.count = 0;
  for (size_t index = start; index < end; index++) {
    const Entry *entry = &batch->entries.items[index];
    if (entry->is_dropped)
      continue;
    if (!entry->block_lines)
      add_trailing(repeats, batch_text(batch, entry), entry->size);
    LineBlock block = {text_over(batch_text(batch, entry), entry->size), 0, entry->block_lines};
    while (block.count > 0) {
      Line line = line_as_seen(line_block_take(&block), writer->selection->with_prefix);
      add_trailing(repeats, line.text, line.size);
    }
  }
}

/* Notes that the remembered line before `next` has just been repeated. */
static bool follow_repeat(Repeats *repeats, size_t next) {
  bool is_last = next == repeats->hashes.count;
  repeats->expected = is_last ? 0 : next;
  repeats->echoes = is_last ? repeats->trailing.count : 0;
  return true;
}

/* A file that begins inside a repeated record repeats the lines before its first stamp too. */
static bool start_repeat(Repeats *repeats, const BatchWriter *writer, size_t index, size_t next,
                         bool starts_file) {
  for (size_t before = 0; starts_file && before < index; before++)
    writer->batch->entries.items[before].is_dropped = true;
  repeats_note_trailing(repeats, writer, index);
  return follow_repeat(repeats, next);
}

static size_t search_starts(const Repeats *repeats, BatchWriter *writer, size_t index,
                            uint32_t hash) {
  size_t found = (size_t)map_get(&repeats->starts, hash);
  if (!found)
    return 0;
  Match match = compare(repeats, writer, index, found - 1);
  return is_convincing(&match, repeats->hashes.count - found < NEAR_REACH, INT64_MIN) ? found : 0;
}

static bool remember(Repeats *repeats, uint32_t hash, bool starts_run, bool is_unique) {
  repeats->expected = 0;
  repeats->echoes = 0;
  if (repeats->searched >= SEARCH_ALLOWANCE)
    repeats->searched -= SEARCH_ALLOWANCE;
  if (repeats->hashes.count == REPEAT_MEMORY) {
    repeats->hashes.count = REPEAT_MEMORY / 2;
    memcpy(repeats->hashes.items, repeats->hashes.items + REPEAT_MEMORY / 2,
           REPEAT_MEMORY / 2 * sizeof hash);
    map_clear(&repeats->starts);
  }
  repeats->follows_start = starts_run;
  bool is_start = starts_run || (repeats->awaits_unique && is_unique);
  if (is_start)
    repeats->awaits_unique = !is_unique;
  return array_push(&repeats->hashes, hash) &&
         (!is_start || repeats->starts.count == START_LIMIT ||
          map_put(&repeats->starts, hash, repeats->hashes.count));
}

bool repeats_check(Repeats *repeats, BatchWriter *writer, size_t index, Advance advance,
                   int64_t latest) {
  const Entry *entry = &writer->batch->entries.items[index];
  if (!entry->is_stamped)
    return check_unstamped(repeats, writer->batch, entry);
  uint32_t hash = hash_of(writer->batch, entry);
  size_t count = repeats->hashes.count;
  size_t reach = reach_of(repeats, entry, advance);
  bool is_unique = entry->stamp.is_unique;
  bool starts_run = entry->stamp.starts_run;
  bool opens_record = entry->stamp.opens_record;
  bool is_adjacent = hash == repeats->previous;
  bool starts_file = repeats->starts_file;
  repeats->previous = hash;
  repeats->starts_file = false;
  if (repeats->expected && hash == repeats->hashes.items[repeats->expected])
    return follow_repeat(repeats, repeats->expected + 1);
  if (is_adjacent && is_doubling(repeats, writer, index)) {
    repeats->is_doubled = true;
    return true;
  }
  /* A record of several lines has come twice. */
  if (!is_adjacent && opens_record && count > 0 && hash == repeats->hashes.items[count - 1])
    return start_repeat(repeats, writer, index, count, starts_file);
  /* A new run may well get further than the one before it. */
  if (starts_run)
    latest = INT64_MIN;
  size_t found = reach ? search(repeats, writer, index, hash, reach, latest) : 0;
  if (!found && advance != ADVANCE_NONE)
    found = search_starts(repeats, writer, index, hash);
  if (found)
    return start_repeat(repeats, writer, index, found, starts_file);
  if (!remember(repeats, hash, advance == ADVANCE_BACK || starts_file, is_unique)) {
    error_no_memory(reader_error(writer->file->reader));
    writer->batch->step = LINE_FAILED;
  }
  return false;
}

void repeats_start_file(Repeats *repeats) {
  repeats->starts_file = true;
  repeats->expected = 0;
  repeats->echoes = 0;
}

void repeats_free(Repeats *repeats) {
  array_free(&repeats->hashes);
  array_free(&repeats->trailing);
  map_free(&repeats->starts);
}
