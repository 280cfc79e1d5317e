/* Linux 6.3 and later have tracepoints for a socket's reads and writes, which name the socket by
 * its address. On older kernels system calls serve, which name it by a descriptor. */
#include "stages/requests/requests.h"
#include "stages/requests/servers.h"

#include <string.h>

/* The kernel's numbers. */
enum {
  FAMILY_UNIX = 1,
  FAMILY_INET = 2,
  FAMILY_INET6 = 10,
  PROTOCOL_TCP = 6,
  PROTOCOL_MPTCP = 262
};
enum { TCP_SYN_SENT = 2, TCP_FIN_WAIT1 = 4, TCP_LAST_ACK = 9, TCP_LISTEN = 10 };

enum { RULE_FIELDS = 4 };

typedef struct RequestStage {
  Subscriber subscriber;
  Servers servers;
  bool has_reads[2]; /* by Way */
  bool has_writes[2];
} RequestStage;

/* One event: its thread, its time, and the values of its rule's fields. */
typedef struct Call {
  RequestStage *stage;
  Worker *worker;
  int64_t time;
  int64_t values[RULE_FIELDS];
} Call;

typedef enum Way { BY_SOCKET, BY_DESCRIPTOR, BY_EITHER } Way;

typedef struct Rule {
  const char *name;
  bool (*apply)(const Call *call);
  Way way;
  const char *fields[RULE_FIELDS];
} Rule;

typedef struct RuleBinding {
  Binding binding;
  RequestStage *stage;
  const Rule *rule;
  const Field *fields[RULE_FIELDS];
} RuleBinding;

static Connection *at_address(const Call *call) {
  return servers_connection(&call->stage->servers, call->worker, (uint64_t)call->values[0]);
}

static Connection *at_descriptor(const Call *call) {
  uint64_t key = (uint64_t)(uint32_t)call->worker->pid << 32 | (uint32_t)call->values[0];
  return servers_connection(&call->stage->servers, call->worker, key);
}

static bool finish_read(const Call *call, Connection *connection, int64_t size) {
  if (size == 0)
    connection_reset(connection, ROLE_UNKNOWN);
  return size <= 0 || servers_read(&call->stage->servers, call->worker, connection, call->time);
}

enum { SOCKET_SIZE = 1, SOCKET_FAMILY, SOCKET_PROTOCOL };

static bool is_tcp(const Call *call) {
  int64_t family = call->values[SOCKET_FAMILY];
  int64_t protocol = call->values[SOCKET_PROTOCOL];
  return (family == FAMILY_INET || family == FAMILY_INET6) &&
         (protocol == PROTOCOL_TCP || protocol == PROTOCOL_MPTCP);
}

static bool is_connection(const Call *call) {
  return is_tcp(call) || call->values[SOCKET_FAMILY] == FAMILY_UNIX;
}

static bool on_socket_read(const Call *call) {
  if (call->values[SOCKET_SIZE] < 0 || !is_connection(call))
    return true;
  Connection *connection = at_address(call);
  if (!connection)
    return false;
  connection->is_tcp = is_tcp(call);
  return finish_read(call, connection, call->values[SOCKET_SIZE]);
}

static bool on_socket_write(const Call *call) {
  if (!is_connection(call))
    return true;
  Connection *connection = at_address(call);
  return connection && servers_write(&call->stage->servers, call->worker, connection, call->time);
}

/* Only a process's own calls lead to these states; the others are reached in interrupts. */
static bool on_socket_state(const Call *call) {
  int64_t state = call->values[1];
  if (state == TCP_LISTEN)
    call->worker->active_at = call->time;
  if (state != TCP_SYN_SENT && state != TCP_FIN_WAIT1 && state != TCP_LAST_ACK)
    return true;
  Connection *connection = at_address(call);
  if (connection)
    connection_reset(connection, state == TCP_SYN_SENT ? ROLE_CLIENT : ROLE_UNKNOWN);
  return connection != NULL;
}

/* This tracepoint fires inside every read from a TCP socket, so a sample of it is enough. */
static bool on_ports(const Call *call) {
  Connection *connection = call->worker->reading;
  if (call->stage->has_reads[BY_SOCKET] && !(connection = at_address(call)))
    return false;
  return !connection ||
         servers_see_ports(&call->stage->servers, connection, call->values[1], call->values[2]);
}

static bool on_enter_read(const Call *call) {
  return (call->worker->reading = at_descriptor(call)) != NULL;
}

static bool on_enter_receive(const Call *call) {
  if (!on_enter_read(call))
    return false;
  call->worker->reading->is_socket = true;
  return true;
}

static bool on_exit_read(const Call *call) {
  Connection *connection = call->worker->reading;
  call->worker->reading = NULL;
  return !connection || !connection->is_socket || finish_read(call, connection, call->values[0]);
}

static bool on_enter_write(const Call *call) {
  Connection *connection = at_descriptor(call);
  if (!connection)
    return false;
  return !connection->is_socket ||
         servers_write(&call->stage->servers, call->worker, connection, call->time);
}

static bool on_enter_send(const Call *call) {
  Connection *connection = at_descriptor(call);
  if (!connection)
    return false;
  connection->is_socket = true;
  return on_enter_write(call);
}

static bool reset_descriptor(const Call *call, Role role) {
  Connection *connection = at_descriptor(call);
  if (connection)
    connection_reset(connection, role);
  return connection != NULL;
}

static bool on_exit_accept(const Call *call) {
  return call->values[0] < 0 || reset_descriptor(call, ROLE_SERVER);
}

static bool on_enter_connect(const Call *call) {
  return reset_descriptor(call, ROLE_CLIENT);
}

static bool on_enter_close(const Call *call) {
  return reset_descriptor(call, ROLE_UNKNOWN);
}

static bool on_enter_poll(const Call *call) {
  return servers_enter_poll(&call->stage->servers, call->worker, call->values[0], call->time);
}

static bool on_exit_poll(const Call *call) {
  servers_leave_poll(&call->stage->servers, call->worker, call->values[0], call->time);
  return true;
}

/* lua/gcm/record/requests.lua records these. */
static const Rule RULES[] = {
    {"sock:sock_recv_length", on_socket_read, BY_SOCKET, {"sk", "ret", "family", "protocol"}},
    {"sock:sock_send_length", on_socket_write, BY_SOCKET, {"sk", "ret", "family", "protocol"}},
    {"sock:inet_sock_set_state", on_socket_state, BY_SOCKET, {"skaddr", "newstate"}},
    {"tcp:tcp_rcv_space_adjust", on_ports, BY_EITHER, {"skaddr", "sport", "dport"}},
    {"syscalls:sys_enter_epoll_*wait*", on_enter_poll, BY_EITHER, {"epfd"}},
    {"syscalls:sys_exit_epoll_*wait*", on_exit_poll, BY_EITHER, {"ret"}},
    {"syscalls:sys_enter_read", on_enter_read, BY_DESCRIPTOR, {"fd"}},
    {"syscalls:sys_enter_readv", on_enter_read, BY_DESCRIPTOR, {"fd"}},
    {"syscalls:sys_enter_recvfrom", on_enter_receive, BY_DESCRIPTOR, {"fd"}},
    {"syscalls:sys_enter_recvmsg", on_enter_receive, BY_DESCRIPTOR, {"fd"}},
    {"syscalls:sys_exit_read", on_exit_read, BY_DESCRIPTOR, {"ret"}},
    {"syscalls:sys_exit_readv", on_exit_read, BY_DESCRIPTOR, {"ret"}},
    {"syscalls:sys_exit_recvfrom", on_exit_read, BY_DESCRIPTOR, {"ret"}},
    {"syscalls:sys_exit_recvmsg", on_exit_read, BY_DESCRIPTOR, {"ret"}},
    {"syscalls:sys_enter_write", on_enter_write, BY_DESCRIPTOR, {"fd"}},
    {"syscalls:sys_enter_writev", on_enter_write, BY_DESCRIPTOR, {"fd"}},
    {"syscalls:sys_enter_sendfile64", on_enter_write, BY_DESCRIPTOR, {"out_fd"}},
    {"syscalls:sys_enter_sendto", on_enter_send, BY_DESCRIPTOR, {"fd"}},
    {"syscalls:sys_enter_sendmsg", on_enter_send, BY_DESCRIPTOR, {"fd"}},
    {"syscalls:sys_exit_accept*", on_exit_accept, BY_DESCRIPTOR, {"ret"}},
    {"syscalls:sys_enter_connect", on_enter_connect, BY_DESCRIPTOR, {"fd"}},
    {"syscalls:sys_enter_close", on_enter_close, BY_DESCRIPTOR, {"fd"}},
};

static bool handle(Binding *binding, const Event *event) {
  const RuleBinding *self = (const RuleBinding *)binding;
  RequestStage *stage = self->stage;
  Way way = stage->has_reads[BY_SOCKET] ? BY_SOCKET : BY_DESCRIPTOR;
  if (event->time == NO_TIME || event->tid <= 0 ||
      (self->rule->way != way && self->rule->way != BY_EITHER))
    return true;
  Call call = {
      .stage = stage, .worker = servers_worker(&stage->servers, event), .time = event->time};
  for (size_t i = 0; i < RULE_FIELDS && self->fields[i]; i++) {
    Value value = event_read(stage->servers.recording, event, self->fields[i]);
    if (value.kind != VALUE_INTEGER)
      return true;
    call.values[i] = value.integer;
  }
  return call.worker && self->rule->apply(&call);
}

static const Rule *find_rule(const Schema *schema) {
  /* perf keeps an event's terms in its name, as in "tcp:tcp_rcv_space_adjust/period=13/". */
  char name[64];
  size_t size = strcspn(schema->name, "/");
  if (size >= sizeof name)
    return NULL;
  memcpy(name, schema->name, size);
  name[size] = '\0';
  for (const Rule *rule = RULES; rule < RULES + COUNT_OF(RULES); rule++)
    if (glob_matches(rule->name, name))
      return rule;
  return NULL;
}

static bool bind(Subscriber *subscriber, Schema *schema, Binding **binding) {
  RequestStage *stage = (RequestStage *)subscriber;
  Recording *recording = stage->servers.recording;
  const Rule *rule = find_rule(schema);
  if (!rule)
    return true;
  RuleBinding *self = arena_alloc(&recording->arena, 1, sizeof *self);
  if (!self)
    return error_no_memory(&recording->error);
  *self = (RuleBinding){.binding.handle = handle, .stage = stage, .rule = rule};
  for (size_t i = 0; i < RULE_FIELDS && rule->fields[i]; i++)
    if (!(self->fields[i] = schema_field(schema, rule->fields[i])))
      return true;
  *binding = &self->binding;
  if (rule->way == BY_EITHER)
    return rule->apply != on_exit_poll || recording_supplies(recording, "loop.delay");
  stage->has_reads[rule->way] |= rule->apply == on_socket_read || rule->apply == on_exit_read;
  stage->has_writes[rule->way] |= rule->apply == on_socket_write || rule->apply == on_enter_send;
  bool complete = stage->has_reads[rule->way] && stage->has_writes[rule->way];
  return !complete || recording_supplies(recording, "request");
}

static bool start(Recording *recording, void **state) {
  const Schema *requests = recording_uniform(recording, "request");
  const Schema *delays = recording_uniform(recording, "loop.delay");
  if (!requests || !delays || !(requests->wanted || delays->wanted))
    return true;
  RequestStage *stage = arena_alloc(&recording->arena, 1, sizeof *stage);
  if (!stage)
    return error_no_memory(&recording->error);
  stage->subscriber = (Subscriber){.pattern = "*:*", .bind = bind};
  *state = stage;
  return servers_open(&stage->servers, recording) &&
         dispatch_subscribe(recording, &stage->subscriber);
}

static bool finish(Recording *recording, void *state) {
  (void)recording;
  return servers_finish(&((RequestStage *)state)->servers);
}

static void free_stage(void *state) {
  servers_free(&((RequestStage *)state)->servers);
}

const StageKind requests_stage = {.start = start, .finish = finish, .free = free_stage};
