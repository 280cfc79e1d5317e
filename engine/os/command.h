/* Starts a command in two steps, so that perf events can be opened on it before it runs. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

typedef struct CommandPlan {
  char *const *arguments;   /* the first is looked up in PATH; ends in NULL */
  char *const *environment; /* NULL: the caller's */
  /* Descriptors that become its standard streams; 0: the caller's own stream. */
  int input;
  int output;
  int errors;
  const sigset_t *blocked; /* NULL: the signals that the caller blocks */
} CommandPlan;

typedef struct Command {
  pid_t pid; /* 0 once it has been waited for */
  int gate;  /* -1 once it is released */
} Command;

typedef struct CommandEnd {
  int status; /* as a shell reports it: 128 + the signal, if one ended it */
  int signal; /* or 0 */
  struct rusage usage;
} CommandEnd;

/* These return 0 or an errno. */

/* Forks. The child waits for command_release, and exits if the caller dies first. */
int command_fork(Command *command, const CommandPlan *plan);
/* Lets it run, and returns once it has been executed. After a failure it has been waited for. */
int command_release(Command *command);
/* EAGAIN if it still runs and `block` is false. */
int command_wait(Command *command, bool block, CommandEnd *end);

/* Ends a command that was never released; leaves any other alone. */
void command_abandon(Command *command);
