#include "sources/text/rotation.h"

#include <dirent.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "core/recording.h"
#include "sources/text/scan.h"

/* The number of a packed file that has none, such as gc.log.gz. */
enum { UNNUMBERED = 1000 };

/* Some of these cannot be read, but must not be passed over in silence. */
static bool scan_packing(Text *text) {
  static const char *const endings[] = {".gz",  ".zst", ".xz",   ".bz2", ".lz4",
                                        ".zip", ".tar", ".tgz",  ".7z",  ".rar",
                                        ".br",  ".Z",   ".lzma", ".lzo", ".lz"};
  for (size_t index = 0; index < COUNT_OF(endings); index++)
    if (scan_word(text, endings[index]))
      return true;
  return false;
}

static bool in_date(uint8_t byte) {
  return is_digit(byte) || byte == '-' || byte == '_' || byte == 'T';
}

/* A date, or a count if one `may_count`. JVMs and logrotate count to at most 1000, so a longer
 * number is a pid unless it has the form of a date. */
static bool scan_digits(Text *text, bool may_count, int64_t *number) {
  enum { DAY_DIGITS = 8, MOST_DIGITS = 14 };
  Text rest = *text;
  if (!is_digit(scan_peek(&rest)))
    return false;
  const uint8_t *start = rest.at;
  size_t size = scan_while(&rest, in_date), digits = 0;
  int64_t value = 0;
  for (size_t at = 0; at < size && digits < MOST_DIGITS; at++)
    if (is_digit(start[at])) {
      value = value * 10 + (start[at] - '0');
      digits++;
    }
  bool is_count = may_count && size == digits && size <= 3;
  bool is_date = digits >= DAY_DIGITS && start[0] == '2' && start[1] == '0';
  if (!is_count && !is_date)
    return false;
  *number = value;
  *text = rest;
  return true;
}

/* ".3", "-20240501", ".2024-05-01" or ".20240501-120000" */
static bool scan_number(Text *text, int64_t *number) {
  Text rest = *text;
  bool is_dotted = scan_word(&rest, ".");
  if ((!is_dotted && !scan_word(&rest, "-")) || !scan_digits(&rest, is_dotted, number))
    return false;
  *text = rest;
  return true;
}

/* Reads what follows the log's name. */
static bool read_suffix(const char *suffix, RotatedFile *file) {
  Text text = text_over(suffix, strlen(suffix));
  *file = (RotatedFile){.number = -1, .position = NAN};
  bool has_number = scan_number(&text, &file->number);
  file->starts_with_zero = has_number && suffix[1] == '0';
  if (has_number && scan_word(&text, ".current"))
    file->number = -1;
  while (scan_packing(&text))
    file->is_packed = true;
  if (file->is_packed && !has_number)
    file->number = UNNUMBERED;
  return text_left(&text) == 0;
}

/* How much of a file's name is the log's. */
static size_t stem_size(const char *name) {
  RotatedFile file;
  size_t size = *name ? 1 : 0;
  while (!read_suffix(name + size, &file))
    size++;
  return size;
}

static int by_name(const void *left, const void *right) {
  return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* A directory's time moves in ticks, so one that has only just changed can do so again unseen. */
static bool has_settled(const struct stat *directory) {
  enum { TICK = 20 * 1000 * 1000 };
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  double age = difftime(now.tv_sec, directory->st_mtim.tv_sec) * 1e9 +
               (double)(now.tv_nsec - directory->st_mtim.tv_nsec);
  return age < 0 || age > (directory->st_mtim.tv_nsec ? TICK : 2e9);
}

/* A directory that cannot be listed has no names. */
static bool list_directory(DirectoryCache *cache, const char *path) {
  struct stat status = {0};
  if (stat(path, &status) == 0 && cache->is_reusable &&
      rotation_same_file(&status, &cache->status) &&
      memcmp(&status.st_mtim, &cache->status.st_mtim, sizeof status.st_mtim) == 0)
    return true;
  directory_cache_free(cache);
  bool is_reusable = has_settled(&status), done = true;
  DIR *directory = opendir(path);
  if (!directory)
    return true;
  for (const struct dirent *entry; done && (entry = readdir(directory));) {
    const char *name = arena_copy(&cache->texts, entry->d_name, strlen(entry->d_name));
    done = name && array_push(&cache->names, name);
  }
  closedir(directory);
  if (cache->names.count > 1)
    qsort((void *)cache->names.items, cache->names.count, sizeof(const char *), by_name);
  cache->status = status;
  cache->is_reusable = is_reusable && done;
  return done;
}

void directory_cache_free(DirectoryCache *cache) {
  arena_free(&cache->texts);
  array_free(&cache->names);
  cache->is_reusable = false;
}

/* The index of the first name that is not less than `text`. */
static size_t first_from(const DirectoryCache *cache, const char *text) {
  size_t low = 0, high = cache->names.count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (strcmp(cache->names.items[middle], text) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static const char *last_part(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

/* The path of the file `name` beside `path`, which lasts as long as the recording. */
static const char *path_beside(const Source *source, const char *path, const char *name) {
  char joined[PATH_MAX + NAME_MAX];
  snprintf(joined, sizeof joined, "%.*s%s", (int)(last_part(path) - path), path, name);
  return intern_string(&source->recording->strings, joined);
}

static bool add_file(const Source *source, const char *name, RotatedFile file,
                     RotatedFiles *files) {
  file.path = path_beside(source, source->file, name);
  file.name = path_beside(source, source->path, name);
  return file.path && file.name &&
         (stat(file.path, &file.status) != 0 || !S_ISREG(file.status.st_mode) ||
          array_push(files, file));
}

/* The names of the set that has this stem. */
typedef struct Set {
  char stem[NAME_MAX + 1];
  size_t size;
  size_t first;
  size_t end;
} Set;

/* Every suffix begins with one of two neighbouring characters, so the names lie together. */
static Set find_set(const DirectoryCache *cache, const char *name) {
  Set set = {.size = stem_size(name)};
  char after[NAME_MAX + 2];
  snprintf(set.stem, sizeof set.stem, "%.*s", (int)set.size, name);
  snprintf(after, sizeof after, "%s%c", set.stem, '.' + 1);
  set.first = first_from(cache, set.stem);
  set.end = first_from(cache, after);
  return set;
}

/* JDK 8 marks the file being written, and none has the bare name. */
static bool has_marked_file(const DirectoryCache *cache, const Set *set) {
  enum { MOST_FILES = 1000 };
  RotatedFile file;
  for (size_t index = set->first; index < set->end && index - set->first <= MOST_FILES; index++) {
    const char *suffix = cache->names.items[index] + set->size;
    if (*suffix && read_suffix(suffix, &file) && file.number < 0)
      return true;
  }
  return false;
}

/* pm2 puts the date before the extension: NAME__2024-05-01_12-00-00.log. */
static bool add_pm2_files(const Source *source, const DirectoryCache *cache, RotatedFiles *files) {
  const char *name = last_part(source->file), *extension = strrchr(name, '.');
  char prefix[NAME_MAX + sizeof "__"];
  if (!extension)
    return true;
  snprintf(prefix, sizeof prefix, "%.*s__", (int)(extension - name), name);
  for (size_t index = first_from(cache, prefix); index < cache->names.count; index++) {
    const char *other = cache->names.items[index];
    Text rest = text_over(other, strlen(other));
    if (!scan_word(&rest, prefix))
      break;
    RotatedFile file = {.position = NAN};
    bool is_sibling = scan_digits(&rest, false, &file.number) && scan_word(&rest, extension);
    file.is_packed = scan_packing(&rest);
    if (is_sibling && text_left(&rest) == 0 && !add_file(source, other, file, files))
      return false;
  }
  return true;
}

bool rotation_list(const Source *source, DirectoryCache *cache, RotatedFiles *files) {
  const char *name = last_part(source->file);
  const char *directory = path_beside(source, source->file, ".");
  if (!directory || !list_directory(cache, directory))
    return false;
  Set set = find_set(cache, name);
  RotatedFile own, file;
  read_suffix(name + set.size, &own);
  if (own.number >= 0 && own.number != UNNUMBERED && !source->in_directory &&
      !has_marked_file(cache, &set))
    return true;
  for (size_t index = set.first; index < set.end; index++) {
    const char *other = cache->names.items[index];
    if (!read_suffix(other + set.size, &file))
      continue;
    /* Who names one of gc.log and gc.log.gz does not mean the other. */
    bool is_twin = (file.number == UNNUMBERED || !other[set.size]) && strcmp(other, name) != 0 &&
                   (own.number == UNNUMBERED || file.number == UNNUMBERED);
    if ((!is_twin || source->in_directory) && !add_file(source, other, file, files))
      return false;
  }
  return add_pm2_files(source, cache, files);
}

bool rotation_written_after(const struct stat *file, const struct stat *other) {
  return file->st_mtim.tv_sec != other->st_mtim.tv_sec
             ? file->st_mtim.tv_sec > other->st_mtim.tv_sec
             : file->st_mtim.tv_nsec > other->st_mtim.tv_nsec;
}

/* The file being written has the number -1, and so comes last. */
static int by_number(const void *left, const void *right) {
  const RotatedFile *a = left, *b = right;
  if (a->number == b->number)
    return strcmp(a->path, b->path);
  return (uint64_t)a->number > (uint64_t)b->number ? 1 : -1;
}

static void reverse(RotatedFile *files, size_t count) {
  for (size_t index = 0; index < count / 2; index++) {
    RotatedFile other = files[count - 1 - index];
    files[count - 1 - index] = files[index];
    files[index] = other;
  }
}

/* Counts the places in the ring where the position goes back, and finds the oldest of them. */
static size_t count_breaks(const RotatedFile *ring, size_t count, size_t *oldest) {
  size_t breaks = 0;
  *oldest = 0;
  for (size_t index = 0; index < count; index++) {
    if (ring[index].position >= ring[(index + count - 1) % count].position)
      continue;
    if (breaks++ == 0 || rotation_written_after(&ring[*oldest].status, &ring[index].status))
      *oldest = index;
  }
  return breaks;
}

/* Copying a set does not leave the times of its files in this order, but logrotate does. */
static bool ages_rise(const RotatedFile *ring, size_t count) {
  for (size_t index = 1; index < count; index++)
    if (ring[index].status.st_mtime >= ring[index - 1].status.st_mtime ||
        ring[index].number >= UNNUMBERED)
      return false;
  return true;
}

/* logrotate gives the oldest file the highest number, and counts from 1. A file whose position goes
 * back speaks against that order, unless there are as many against the other. */
static bool is_newest_lowest(const RotatedFile *ring, size_t count) {
  bool is_dated = count > 0 && ring[0].number > UNNUMBERED;
  if (count == 0 || ring[0].starts_with_zero || is_dated)
    return false;
  size_t against = 0, oldest;
  for (size_t index = 1; index < count; index++)
    against += ring[index].position > ring[index - 1].position;
  return against == 0 || ages_rise(ring, count) ||
         (count > 2 && against <= count_breaks(ring, count, &oldest));
}

/* A part without a position, such as the last lines of a run, stays beside its neighbour. */
static void fill_positions(RotatedFile *ring, size_t count) {
  for (size_t index = 1; index < count; index++)
    if (isnan(ring[index].position))
      ring[index].position = ring[index - 1].position;
  for (size_t index = count; index-- > 1;)
    if (isnan(ring[index - 1].position))
      ring[index - 1].position = ring[index].position;
}

/* A JVM reuses its numbers in a ring. Sorting by position alone would shuffle the files of two
 * runs, whose uptimes both start at zero. */
void rotation_order(RotatedFiles *files) {
  RotatedFile *ring = files->items;
  qsort(ring, files->count, sizeof *ring, by_number);
  size_t count = files->count;
  while (count > 0 && ring[count - 1].number < 0)
    count--;
  fill_positions(ring, count);
  if (!is_newest_lowest(ring, count)) {
    size_t oldest = 0;
    /* Dates go in no ring. */
    if (count > 0 && ring[0].number <= UNNUMBERED)
      count_breaks(ring, count, &oldest);
    reverse(ring, oldest);
    reverse(ring + oldest, count - oldest);
  }
  reverse(ring, count);
}
