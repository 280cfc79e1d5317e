#include "sources/text/rotation.h"

#include <dirent.h>

#include "sources/text/scan.h"

/* Reads what follows the log's name. JVMs and logrotate count to at most 1000, so a longer number
 * is a pid or a time unless it has the form of logrotate's date. */
static bool read_suffix(const char *suffix, int64_t *number) {
  Cursor text = cursor_over(suffix, strlen(suffix), false);
  *number = -1;
  if (cursor_left(&text) == 0)
    return true;
  bool dated = scan_word(&text, "-");
  if (!dated && !scan_word(&text, "."))
    return false;
  Cursor digits = text;
  size_t count = scan_while(&text, is_digit);
  digits = cursor_slice(&digits, count);
  if ((dated ? count != 8 : count > 3) || !scan_decimal(&digits, 1, number))
    return false;
  if (scan_word(&text, ".current"))
    *number = -1;
  else if (!scan_word(&text, ".gz"))
    scan_word(&text, ".zst");
  return cursor_left(&text) == 0;
}

/* How much of a file's name is the log's. */
static size_t stem_size(const char *name) {
  int64_t number;
  for (const char *dot = name; (dot = strchr(dot, '.')); dot++)
    if (dot > name && read_suffix(dot, &number))
      return (size_t)(dot - name);
  return strlen(name);
}

static bool add_file(RotatedFiles *files, Arena *paths, const char *folder, const char *name,
                     int64_t number) {
  size_t size = strlen(folder);
  char *path = arena_alloc(paths, size + strlen(name) + 1, 1);
  if (!path)
    return false;
  memcpy(mempcpy(path, folder, size), name, strlen(name) + 1);
  RotatedFile file = {.path = path, .number = number};
  return stat(path, &file.status) != 0 || !S_ISREG(file.status.st_mode) || array_push(files, file);
}

bool rotation_list(const char *path, Arena *paths, RotatedFiles *files) {
  const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  const char *folder = arena_copy(paths, path, (size_t)(name - path));
  DIR *directory = folder ? opendir(slash ? folder : ".") : NULL;
  if (!directory)
    return folder != NULL;
  size_t stem = stem_size(name);
  bool has_current = false, done = true;
  for (const struct dirent *entry; done && (entry = readdir(directory));) {
    int64_t number;
    if (strncmp(entry->d_name, name, stem) != 0 || !read_suffix(entry->d_name + stem, &number))
      continue;
    has_current |= number < 0 && entry->d_name[stem];
    done = add_file(files, paths, folder, entry->d_name, number);
  }
  closedir(directory);
  if (name[stem] && !has_current)
    files->count = 0;
  return done;
}

bool rotation_written_after(const struct stat *file, const struct stat *other) {
  return file->st_mtim.tv_sec != other->st_mtim.tv_sec
             ? file->st_mtim.tv_sec > other->st_mtim.tv_sec
             : file->st_mtim.tv_nsec > other->st_mtim.tv_nsec;
}

/* The file being written has the number -1, and so comes last. */
static int by_number(const void *left, const void *right) {
  uint64_t a = (uint64_t)((const RotatedFile *)left)->number;
  uint64_t b = (uint64_t)((const RotatedFile *)right)->number;
  return (a > b) - (a < b);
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

/* A JVM reuses its numbers in a ring, and logrotate gives the oldest file the highest. Sorting by
 * position alone would shuffle the files of two runs, whose uptimes both start at zero. */
void rotation_order(RotatedFiles *files) {
  RotatedFile *ring = files->items;
  qsort(ring, files->count, sizeof *ring, by_number);
  size_t count = files->count, oldest_up, oldest;
  while (count > 0 && ring[count - 1].number < 0)
    count--;
  bool is_of_jvm = count > 0 && ring[0].number == 0; /* logrotate counts from 1 */
  size_t breaks_up = count_breaks(ring, count, &oldest_up);
  reverse(ring, count);
  if (is_of_jvm || breaks_up <= count_breaks(ring, count, &oldest)) {
    reverse(ring, count);
    oldest = oldest_up;
  }
  reverse(ring, oldest);
  reverse(ring + oldest, count - oldest);
  reverse(ring, count);
}
