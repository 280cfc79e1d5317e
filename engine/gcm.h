/* gcm: evaluate Lua metrics on traces. This header is the whole public API.
 *
 * Engines are independent of each other: use each from one thread at a time. The library never
 * prints or exits. A call that fails returns a status, and gcm_error says why. */
#ifndef GCM_H
#define GCM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GCM_API __attribute__((visibility("default")))

/* 0 to 4 are also the exit statuses of the command. */
typedef enum gcm_status {
  GCM_OK = 0,
  GCM_OVER_BUDGET = 1,
  GCM_USAGE = 2,     /* a wrong argument or a script error */
  GCM_BAD_INPUT = 3, /* unreadable, or unable to tell what was asked */
  GCM_COMMAND_FAILED = 4,
  GCM_NO_MEMORY = 5,
  GCM_MISSING = 6, /* the trace cannot supply this value; gcm_error has the reason */
  GCM_NULL = 7     /* it could, but nothing came: the mean of no pauses */
} gcm_status;

typedef struct gcm gcm;
typedef struct gcm_result gcm_result;

typedef enum gcm_kind {
  GCM_KIND_NIL,
  GCM_KIND_INTEGER,
  GCM_KIND_REAL,
  GCM_KIND_BOOLEAN,
  GCM_KIND_TEXT,
  GCM_KIND_LIST,   /* the items follow, then GCM_KIND_END */
  GCM_KIND_RECORD, /* the named members follow, then GCM_KIND_END */
  GCM_KIND_END
} gcm_kind;

/* One step through nested data: a field of a pushed event, or a part of a result. */
typedef struct gcm_item {
  const char *name; /* NULL in a list */
  gcm_kind kind;
  int64_t integer; /* also a boolean */
  double real;
  const char *text;
  size_t size; /* of the text; when pushing, 0 means that it ends in a NUL */
} gcm_item;

/* Callbacks return 0 to go on. */
typedef int (*gcm_write_fn)(void *context, const char *text, size_t size);
typedef int (*gcm_item_fn)(void *context, const gcm_item *item);
/* `total` is 0 for a pipe. Stopping keeps what was read, and the result is marked partial. */
typedef int (*gcm_progress_fn)(void *context, uint64_t done, uint64_t total);
/* Called on a thread of its own when a call has used about two seconds of CPU time beyond
 * `time_limit`, as in a pattern match that backtracks. Only ending the process stops such a call.
 */
typedef void (*gcm_stuck_fn)(void);

/* Zero it, then set `size` to sizeof(gcm_options). */
typedef struct gcm_options {
  size_t size;
  void *context;            /* for the callbacks */
  gcm_progress_fn progress; /* called now and then while reading or running a script */
  gcm_write_fn print;       /* what scripts print; dropped if NULL */
  size_t memory_limit;      /* bytes that scripts may hold; 0: no limit */
  double time_limit;        /* seconds that one call into the engine may take; 0: no limit */
  int unrestricted;         /* gives scripts io, os and C modules */
  gcm_stuck_fn stuck;
} gcm_options;

GCM_API const char *gcm_version(void);

/* `options` may be NULL. Returns NULL without memory, or if it sets an option that this version
 * does not have. */
GCM_API gcm *gcm_new(const gcm_options *options);
GCM_API void gcm_free(gcm *engine);
/* Why the last call failed. */
GCM_API const char *gcm_error(const gcm *engine);
/* Makes reading stop soon; the result is marked partial. A script that does not return within a
 * second is ended with an error. Safe in a signal handler on the engine's thread; from another
 * thread, have the `progress` callback return non-zero instead. */
GCM_API void gcm_interrupt(gcm *engine);

/* Sets what the flag `--NAME VALUE` of `gcm run` sets: by, warmup, pid, from, to, set ... */
GCM_API gcm_status gcm_configure(gcm *engine, const char *name, const char *value);

/* Adds a metric: the name of a shipped one or of one on GCM_PATH, or a path to a script. */
GCM_API gcm_status gcm_load(gcm *engine, const char *metric);
/* The same from text; `name` is what errors call it. */
GCM_API gcm_status gcm_load_text(gcm *engine, const char *name, const char *script);

/* Evaluates the metrics on one recording: a file, a directory or "-". Each call is a further run.
 */
GCM_API gcm_status gcm_read(gcm *engine, const char *trace);
/* The same for several files that are one recording. */
GCM_API gcm_status gcm_read_joined(gcm *engine, const char *const *traces, size_t count);
/* The same for many recordings, as many at a time as the setting `jobs` says. One that cannot be
 * read does not fail the call: the result lists it, and gcm_result_status tells. */
GCM_API gcm_status gcm_read_each(gcm *engine, const char *const *traces, size_t count);
/* Adds the runs of a state that gcm_result_write wrote in the format "state". It needs no metrics.
 * `name` is what errors call it. */
GCM_API gcm_status gcm_merge(gcm *engine, const char *name, const char *state);

typedef enum gcm_growth {
  GCM_WAITING, /* the trace does not exist yet, or holds nothing that gcm knows */
  GCM_GROWING,
  GCM_ENDED
} gcm_growth;

/* Reads what has been added to a growing trace since the last call, across its rotation. Only the
 * start of a pipe is waited for. Pass NULL for `trace` once nothing more will be written. Until the
 * trace has ended, each gcm_finish gives two scopes: the total so far, and what was read since the
 * gcm_finish before. With the setting `continued`, another trace takes over where the last one has
 * been read to, and the total goes on. */
GCM_API gcm_status gcm_follow(gcm *engine, const char *trace, gcm_growth *growth);

/* Hands the metrics one event. The fields named time, pid, tid, cpu and comm are its header.
 * Pushed events form one run, which ends at the next call that reads or at gcm_finish. They may be
 * held until then, so a script's error can show later than the event that caused it. */
GCM_API gcm_status gcm_push(gcm *engine, const char *type, const gcm_item *fields, size_t count);

/* Measure a region of the calling thread, and of threads and processes that it starts after its
 * first region. Each region joins the pushed events as an `iteration` of `ops` operations (0: not
 * known) with a `counter.sample` per counter. The setting `counters` chooses them. */
GCM_API gcm_status gcm_begin(gcm *engine);
GCM_API gcm_status gcm_end(gcm *engine, int64_t ops);
/* The same for one run of a command, whose words end in NULL. It counts even if it fails. */
GCM_API gcm_status gcm_count(gcm *engine, const char *const *command, int64_t ops);

/* Totals the runs so far. The result belongs to the engine and lasts until the next gcm_finish;
 * runs after this call start a new total. */
GCM_API gcm_status gcm_finish(gcm *engine, gcm_result **result);

/* Scope 0 is the total. A failure is explained by gcm_error of the result's engine. */
GCM_API size_t gcm_result_scopes(gcm_result *result);
GCM_API gcm_status gcm_result_integer(gcm_result *result, size_t scope, const char *name,
                                      int64_t *value);
GCM_API gcm_status gcm_result_real(gcm_result *result, size_t scope, const char *name,
                                   double *value);
/* Tests a budget such as "pause.p99 < 10ms": GCM_OK, GCM_OVER_BUDGET, or GCM_BAD_INPUT if the
 * trace cannot tell. gcm_error has the value, the limit and the worst offenders. */
GCM_API gcm_status gcm_check(gcm_result *result, const char *budget);
/* The status with which `gcm run` would exit, given the configured budgets and `strict`. */
GCM_API gcm_status gcm_result_status(gcm_result *result);
/* Visits everything that `--format json` shows. */
GCM_API gcm_status gcm_result_walk(gcm_result *result, gcm_item_fn visit, void *context);
/* Writes the result in one of the command's formats. */
GCM_API gcm_status gcm_result_write(gcm_result *result, const char *format, gcm_write_fn write,
                                    void *context);

/* Answers a question about the engine or a trace, as nested data: see docs/reference/embedding.md.
 */
GCM_API gcm_status gcm_query(gcm *engine, const char *question, const char *const *arguments,
                             size_t count, gcm_item_fn visit, void *context);

/* For hosts that run Lua 5.4 themselves: a module of gcm's Lua library, precompiled, or NULL. */
GCM_API const char *gcm_lua_module(const char *name, size_t *size);

#ifdef __cplusplus
}
#endif

#endif
