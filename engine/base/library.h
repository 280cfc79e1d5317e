/* Libraries that few inputs need are loaded on first use, so that they cost no start-up time.
 *
 * A user lists the functions that it calls in a macro, FUNCTIONS(F), and expands that twice: with
 * LIBRARY_POINTER as the members of a struct, and with LIBRARY_NAME as the library's `names`. */
#pragma once

#include "base/error.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the second use is a member's name */
#define LIBRARY_POINTER(name) __typeof__(name) *name;
#define LIBRARY_NAME(name) #name,

typedef struct Library {
  const char *file;
  const char *package;      /* of Debian */
  const char *const *names; /* ends in NULL */
} Library;

/* Fills the struct at `functions`. `input` is the name of the file that needs the library. */
bool library_load(const Library *library, void *functions, const char *input, Error *error);
/* The same, for a library that gcm can do without. */
bool library_try_load(const Library *library, void *functions);
