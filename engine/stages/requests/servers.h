/* Pairs a server's reads with its writes. stage.c says which of the kernel's events are which. */
#pragma once

#include "stages/output.h"

typedef enum Role { ROLE_UNKNOWN, ROLE_SERVER, ROLE_CLIENT } Role;

typedef struct Span {
  int64_t start;
  int64_t end;
} Span;

/* One end of a socket. */
typedef struct Connection {
  int32_t pid;
  int32_t reader; /* the thread that read the request */
  Role role;
  bool is_socket;   /* of a descriptor, which may as well be a file */
  bool is_tcp;      /* so its closing is seen */
  bool waiting;     /* for an answer */
  bool overlapping; /* it has been read twice without a write between */
  int64_t first_read;
  int64_t last_read;
} Connection;

/* A thread that uses sockets or polls. */
typedef struct Worker {
  int32_t pid;
  int32_t tid;
  bool has_answered;
  int64_t served_at; /* its last read or write as a server, or NO_TIME */
  Span quiet[2];     /* its latest long stretches without either */
  int64_t read_at;   /* its last read as a server */

  int64_t active_at; /* the same as served_at, or the end of its last poll */
  Span absence;      /* its last long stretch without any of these, until that proves harmless */
  int64_t polled_at; /* the start of the poll that it is in */
  uint64_t poll;     /* the key of that poll, or 0 */
  int64_t ready;     /* how many descriptors the first poll after the absence found */

  Connection *reading; /* in the system call that it is in */
} Worker;

typedef struct Servers {
  Recording *recording;
  Source *source;
  Output requests;
  Output delays;
  Map connections;
  Map workers;
  Map polls;
  Map peers; /* the last remote port of each local port */
} Servers;

bool servers_open(Servers *servers, Recording *recording);
void servers_free(Servers *servers);

/* These return NULL or false with the recording's error set. */
Worker *servers_worker(Servers *servers, const Event *event);
Connection *servers_connection(Servers *servers, const Worker *worker, uint64_t key);
bool servers_read(Servers *servers, Worker *worker, Connection *connection, int64_t time);
bool servers_write(Servers *servers, Worker *worker, Connection *connection, int64_t time);
bool servers_see_ports(Servers *servers, Connection *connection, int64_t local, int64_t remote);
bool servers_enter_poll(Servers *servers, Worker *worker, int64_t descriptor, int64_t time);
void servers_leave_poll(Servers *servers, Worker *worker, int64_t ready, int64_t time);
/* Emits the requests that threads are still stuck in. */
bool servers_finish(Servers *servers);

/* The connection has been closed, or is a new one at the place of an old one. */
static inline void connection_reset(Connection *connection, Role role) {
  *connection =
      (Connection){.pid = connection->pid, .role = role, .is_socket = role != ROLE_UNKNOWN};
}
