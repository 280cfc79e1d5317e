/* The generations of a collection, and what the program allocated between collections. */
#pragma once

#include "stages/jvm/uniform.h"

typedef enum SpaceKind { YOUNG, OLD, HUMONGOUS, SPACE_COUNT } SpaceKind;

typedef struct Space {
  bool is_listed;
  Value before;
  Value after;
  Value size;
} Space;

/* What `gc.collection`'s `spaces` points to. */
typedef struct SpacesRecord {
  Member spaces[SPACE_COUNT];
  Member figures[SPACE_COUNT][3];
} SpacesRecord;

/* Nil if no space is listed. */
Value spaces_describe(const Space spaces[SPACE_COUNT], SpacesRecord *record);

/* A zeroed one knows nothing yet. */
typedef struct Allocation {
  Value heap; /* in use after the last collection, less what has been freed since */
  Value young;

} Allocation;

/* The bytes allocated since the blocking collection before this one, or nil. */
Value allocation_at(Allocation *allocation, const GcCollection *collection, const Space *young);
