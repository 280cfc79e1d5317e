#include "os/command.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_NOT_RUN = 127, STATUS_SIGNALLED = 128 };

static ssize_t receive(int socket, void *into, size_t size) {
  ssize_t got;
  do
    got = recv(socket, into, size, MSG_WAITALL);
  while (got < 0 && errno == EINTR);
  return got;
}

static bool redirect(int from, int stream) {
  return from == 0 || dup2(from, stream) >= 0;
}

/* The gate closes on exec, which tells the parent that it worked. */
static _Noreturn void run_child(int gate, const CommandPlan *plan) {
  char go;
  if (receive(gate, &go, 1) != 1)
    _exit(STATUS_NOT_RUN);
  if (plan->blocked)
    sigprocmask(SIG_SETMASK, plan->blocked, NULL);
  if (redirect(plan->input, STDIN_FILENO) && redirect(plan->output, STDOUT_FILENO) &&
      redirect(plan->errors, STDERR_FILENO))
    execvpe(plan->arguments[0], plan->arguments, plan->environment ? plan->environment : environ);
  int failure = errno;
  send(gate, &failure, sizeof failure, MSG_NOSIGNAL);
  _exit(STATUS_NOT_RUN);
}

int command_fork(Command *command, const CommandPlan *plan) {
  *command = (Command){.gate = -1};
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
    return errno;
  pid_t pid = fork();
  if (pid == 0) {
    close(ends[0]);
    run_child(ends[1], plan);
  }
  int failure = pid < 0 ? errno : 0;
  close(ends[1]);
  if (failure)
    close(ends[0]);
  else
    *command = (Command){.pid = pid, .gate = ends[0]};
  return failure;
}

int command_release(Command *command) {
  int failure = 0;
  if (send(command->gate, "", 1, MSG_NOSIGNAL) < 0)
    failure = errno;
  else
    receive(command->gate, &failure, sizeof failure);
  if (failure) {
    command_abandon(command);
    return failure;
  }
  close(command->gate);
  command->gate = -1;
  return 0;
}

int command_wait(Command *command, bool block, CommandEnd *end) {
  if (command->pid <= 0)
    return ECHILD;
  int status;
  pid_t ended;
  do
    ended = wait4(command->pid, &status, block ? 0 : WNOHANG, &end->usage);
  while (ended < 0 && errno == EINTR);
  if (ended <= 0)
    return ended < 0 ? errno : EAGAIN;
  command->pid = 0;
  end->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  end->status = end->signal ? STATUS_SIGNALLED + end->signal : WEXITSTATUS(status);
  return 0;
}

void command_abandon(Command *command) {
  if (command->gate < 0)
    return;
  /* A child that was forked later holds a copy, so closing would not be enough. */
  shutdown(command->gate, SHUT_RDWR);
  close(command->gate);
  command->gate = -1;
  CommandEnd end;
  command_wait(command, true, &end);
}
