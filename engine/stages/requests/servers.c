#include "stages/requests/servers.h"

enum {
  MS = 1000 * 1000,
  /* After a read that comes this much later than the one before, the request starts anew: the
   * client was slow, or the earlier message needed no answer. */
  READS_APART = 10 * MS,
  LONG_STRETCH = 5 * MS,
  /* A poll that returns sooner has found work that was already waiting. */
  PROMPT_POLL = 5 * MS,
  FIRST_EPHEMERAL_PORT = 32768,
  ENTRY_LIMIT = 1 << 22,
};

enum {
  OUT_START,
  OUT_DURATION,
  OUT_NAME,
  OUT_READER,
  OUT_INTERLEAVED,
  OUT_OVERTAKEN,
  OUT_FIRST,
  OUT_OPEN
};
static const char *const REQUEST_FIELDS[] = {
    "start", "duration", "name", "reader", "interleaved", "overtaken", "first", "open", NULL};
enum { OUT_READY = OUT_DURATION + 1 };
static const char *const DELAY_FIELDS[] = {"start", "duration", "ready", NULL};

/* An epoll descriptor, which the threads of a Go program take turns at. */
typedef struct Poll {
  int64_t waiters;
  int64_t left_at;
} Poll;

bool servers_open(Servers *servers, Recording *recording) {
  servers->recording = recording;
  return output_open(&servers->requests, recording, recording_uniform(recording, "request"),
                     REQUEST_FIELDS) &&
         output_open(&servers->delays, recording, recording_uniform(recording, "loop.delay"),
                     DELAY_FIELDS);
}

void servers_free(Servers *servers) {
  map_free(&servers->connections);
  map_free(&servers->workers);
  map_free(&servers->polls);
  map_free(&servers->peers);
}

/* A new entry is zeroed. */
static void *entry(Servers *servers, Map *map, uint64_t key, size_t size) {
  void *found = map_get_pointer(map, key);
  if (found)
    return found;
  Recording *recording = servers->recording;
  if (map->count >= ENTRY_LIMIT) {
    error_set(
        &recording->error, GCM_BAD_INPUT,
        "the trace has more than %d sockets or threads, which is the limit; record a shorter one",
        ENTRY_LIMIT);
    return NULL;
  }
  found = arena_alloc(&recording->arena, 1, size);
  if (found && map_put_pointer(map, key, found))
    return found;
  error_no_memory(&recording->error);
  return NULL;
}

Worker *servers_worker(Servers *servers, const Event *event) {
  Worker *worker = entry(servers, &servers->workers, (uint32_t)event->tid, sizeof *worker);
  if (worker && (worker->tid != event->tid || worker->pid != event->pid))
    *worker =
        (Worker){.pid = event->pid, .tid = event->tid, .served_at = NO_TIME, .active_at = NO_TIME};
  servers->source = event->source;
  return worker;
}

Connection *servers_connection(Servers *servers, const Worker *worker, uint64_t key) {
  Connection *connection = entry(servers, &servers->connections, key, sizeof *connection);
  if (connection && connection->pid != worker->pid)
    *connection = (Connection){.pid = worker->pid};
  return connection;
}

static bool deliver(Servers *servers, const Output *output, const Worker *worker, Span span) {
  *output->fields[OUT_START] = value_integer(span.start);
  *output->fields[OUT_DURATION] = value_integer(time_between(span.start, span.end));
  Event event = output_event(output);
  event.time = servers->recording->now;
  event.pid = worker->pid;
  event.tid = worker->tid;
  event.source = servers->source;
  output->schema->count++;
  return dispatch_deliver(&servers->recording->dispatch, &event);
}

static bool is_long(int64_t since, int64_t time) {
  return since != NO_TIME && time_between(since, time) >= LONG_STRETCH;
}

static void note_activity(Worker *worker, int64_t time) {
  if (is_long(worker->active_at, time)) {
    worker->absence = (Span){worker->active_at, time};
    worker->ready = 0;
  }
  worker->active_at = time;
}

static void note_service(Worker *worker, int64_t time) {
  if (worker->served_at == NO_TIME || is_long(worker->served_at, time)) {
    worker->quiet[1] = worker->quiet[0];
    worker->quiet[0] = (Span){worker->served_at, time};
  }
  worker->served_at = time;
  note_activity(worker, time);
}

bool servers_read(Servers *servers, Worker *worker, Connection *connection, int64_t time) {
  if (connection->role == ROLE_UNKNOWN)
    connection->role = ROLE_SERVER;
  if (connection->role != ROLE_SERVER)
    return true;
  if (!connection->waiting || time_between(connection->last_read, time) > READS_APART) {
    connection->first_read = time;
    connection->reader = worker->tid;
  }
  connection->overlapping |= connection->waiting;
  connection->waiting = true;
  connection->last_read = time;
  worker->read_at = time;

  /* The loop came back to its poll, found work at once, and that work is a request. */
  Span absence = worker->absence;
  int64_t ready = worker->ready;
  note_service(worker, time);
  worker->absence = (Span){0};
  worker->ready = 0;
  if (!ready)
    return true;
  *servers->delays.fields[OUT_READY] = value_integer(ready);
  return deliver(servers, &servers->delays, worker, absence);
}

/* Whether the thread kept serving others during a request, so that it was not the request's. */
static bool is_interleaved(const Worker *worker, Span request) {
  int64_t duration = time_between(request.start, request.end);
  for (size_t i = 0; i < COUNT_OF(worker->quiet); i++) {
    Span quiet = worker->quiet[i];
    int64_t from = quiet.start > request.start ? quiet.start : request.start;
    if (quiet.end > from && time_between(from, quiet.end) >= duration / 2)
      return false;
  }
  return duration / 2 >= LONG_STRETCH;
}

static bool deliver_request(Servers *servers, Worker *worker, const Connection *connection,
                            int64_t end, bool open) {
  Span span = {connection->first_read, end};
  Value **out = servers->requests.fields;
  *out[OUT_NAME] = value_string("request");
  *out[OUT_READER] = value_integer(connection->reader);
  *out[OUT_INTERLEAVED] = value_boolean(!open && is_interleaved(worker, span));
  *out[OUT_OVERTAKEN] = value_boolean(is_long(connection->last_read, worker->read_at));
  *out[OUT_FIRST] = value_boolean(!worker->has_answered);
  *out[OUT_OPEN] = value_boolean(open);
  worker->has_answered = true;
  return deliver(servers, &servers->requests, worker, span);
}

bool servers_write(Servers *servers, Worker *worker, Connection *connection, int64_t time) {
  if (connection->role == ROLE_UNKNOWN)
    connection->role = ROLE_CLIENT;
  if (connection->role != ROLE_SERVER)
    return true;
  note_service(worker, time);
  if (!connection->waiting)
    return true;
  connection->waiting = false;
  return deliver_request(servers, worker, connection, time, false);
}

/* Who speaks first is a guess for a connection that is older than the recording. Ports tell better:
 * a client's is ephemeral, and a server's is shared by its connections. */
bool servers_see_ports(Servers *servers, Connection *connection, int64_t local, int64_t remote) {
  uint64_t peer = map_get(&servers->peers, (uint16_t)local);
  Role role = connection->role;
  if ((local < FIRST_EPHEMERAL_PORT) != (remote < FIRST_EPHEMERAL_PORT))
    role = local < remote ? ROLE_SERVER : ROLE_CLIENT;
  else if (peer && peer != (uint64_t)remote + 1)
    role = ROLE_SERVER;
  if (role != connection->role)
    connection_reset(connection, role);
  connection->is_socket = connection->is_tcp = true;
  return map_put(&servers->peers, (uint16_t)local, (uint64_t)(uint16_t)remote + 1) ||
         error_no_memory(&servers->recording->error);
}

bool servers_enter_poll(Servers *servers, Worker *worker, int64_t descriptor, int64_t time) {
  uint64_t key = (uint64_t)(uint32_t)worker->pid << 32 | (uint32_t)((uint64_t)descriptor + 1);
  Poll *poll = entry(servers, &servers->polls, key, sizeof *poll);
  if (!poll)
    return false;
  note_activity(worker, time);
  bool attended = poll->waiters || poll->left_at > worker->absence.start;
  if (attended && !worker->ready)
    worker->absence = (Span){0};
  poll->waiters += worker->poll != key;
  worker->poll = key;
  worker->polled_at = time;
  return true;
}

void servers_leave_poll(Servers *servers, Worker *worker, int64_t ready, int64_t time) {
  Poll *poll = worker->poll ? map_get_pointer(&servers->polls, worker->poll) : NULL;
  if (poll) {
    poll->waiters--;
    poll->left_at = time;
  }
  if (!poll || time_between(worker->polled_at, time) > PROMPT_POLL ||
      (ready <= 0 && !worker->ready)) {
    worker->absence = (Span){0};
    worker->ready = 0;
  } else if (!worker->ready && worker->absence.end > worker->absence.start) {
    worker->ready = ready;
  }
  worker->poll = 0;
  worker->active_at = time;
}

typedef struct Unanswered {
  Worker *worker;
  const Connection *connection;
} Unanswered;

static int by_reader(const void *left, const void *right) {
  int32_t a = ((const Unanswered *)left)->worker->tid;
  int32_t b = ((const Unanswered *)right)->worker->tid;
  return (a > b) - (a < b);
}

/* A last message may need no answer. It is taken for a request only if every message before it was
 * answered, and its thread has neither served nor polled since. */
bool servers_finish(Servers *servers) {
  Recording *recording = servers->recording;
  const Map *connections = &servers->connections;
  Unanswered *found = arena_alloc(&recording->arena, connections->count + 1, sizeof *found);
  if (!found)
    return error_no_memory(&recording->error);
  size_t count = 0;
  for (size_t i = 0; i < connections->capacity; i++) {
    const Connection *connection = (const Connection *)(uintptr_t)connections->slots[i].value;
    if (!connection || !connection->waiting || !connection->is_tcp || connection->overlapping)
      continue;
    Worker *worker = map_get_pointer(&servers->workers, (uint32_t)connection->reader);
    if (worker->has_answered && worker->active_at == connection->last_read)
      found[count++] = (Unanswered){worker, connection};
  }
  qsort(found, count, sizeof *found, by_reader);
  const Source *source = servers->source;
  int64_t end = recording->now;
  if (source && source->end != NO_TIME && time_add(source->end, source->shift) < end)
    end = time_add(source->end, source->shift);
  for (size_t i = 0; i < count; i++)
    if (!deliver_request(servers, found[i].worker, found[i].connection, end, true))
      return false;
  return true;
}
