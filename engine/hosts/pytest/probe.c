/* pytest_gcm._probe: what only the test's own process can know. It is C because Python has no other
 * way to count every allocation, and because a collector's callback in bytecode would run signal
 * handlers and hand the GIL over. The GIL guards all of this. */
#include <Python.h>
#include <stdbool.h>
#include <time.h>

enum { SAMPLE_BYTES = 16384, KNOWN_BLOCKS = 8192 };

/* Python's own allocators for buffers and for objects. Both pass large blocks on to the raw one, so
 * counting that too would count them twice. */
static const PyMemAllocatorDomain DOMAINS[] = {PYMEM_DOMAIN_MEM, PYMEM_DOMAIN_OBJ};
static PyMemAllocatorEx originals[2];

static bool is_counting;
static long long allocated;
static long long sampled; /* how much of that has a site */
static PyObject *sites;   /* {(code, line): bytes} */

/* A resize does not say how large the block was, so the sizes of recent blocks are remembered. */
typedef struct Block {
  void *memory;
  size_t size;
} Block;
static Block blocks[KNOWN_BLOCKS];

static Block *block_of(void *memory) {
  return &blocks[((uintptr_t)memory >> 4) * 2654435761U % KNOWN_BLOCKS];
}

static void credit_current_line(long long bytes) {
  PyFrameObject *frame = PyEval_GetFrame();
  if (!frame)
    return;
  PyObject *site = Py_BuildValue("Ni", PyFrame_GetCode(frame), PyFrame_GetLineNumber(frame));
  PyObject *before = site ? PyDict_GetItem(sites, site) : NULL;
  PyObject *after = PyLong_FromLongLong(bytes + (before ? PyLong_AsLongLong(before) : 0));
  if (site && after)
    PyDict_SetItem(sites, site, after);
  Py_XDECREF(site);
  Py_XDECREF(after);
  PyErr_Clear();
}

/* This runs inside an allocation, so it must not start a collection or touch a pending error. */
static void count(size_t bytes) {
  if (!is_counting)
    return;
  allocated += (long long)bytes;
  if (allocated - sampled < SAMPLE_BYTES || PyErr_Occurred())
    return;
  is_counting = false;
  int was_collecting = PyGC_Disable();
  credit_current_line(allocated - sampled);
  sampled = allocated;
  if (was_collecting)
    PyGC_Enable();
  is_counting = true;
}

static void *remember(void *memory, size_t size, size_t had) {
  if (!memory)
    return NULL;
  *block_of(memory) = (Block){memory, size};
  if (size > had)
    count(size - had);
  return memory;
}

static void *counting_malloc(void *context, size_t size) {
  PyMemAllocatorEx *original = context;
  return remember(original->malloc(original->ctx, size), size, 0);
}

static void *counting_calloc(void *context, size_t items, size_t size) {
  PyMemAllocatorEx *original = context;
  return remember(original->calloc(original->ctx, items, size), items * size, 0);
}

static void *counting_realloc(void *context, void *memory, size_t size) {
  PyMemAllocatorEx *original = context;
  size_t had = block_of(memory)->memory == memory ? block_of(memory)->size : 0;
  return remember(original->realloc(original->ctx, memory, size), size, had);
}

static void counting_free(void *context, void *memory) {
  PyMemAllocatorEx *original = context;
  original->free(original->ctx, memory);
}

/* tracemalloc.stop() puts back the allocators that it found, which may drop these. */
static bool is_installed(void) {
  bool was_counting = is_counting;
  is_counting = false;
  enum { TRIAL_SIZE = 331 };
  void *trial = PyObject_Malloc(TRIAL_SIZE);
  *block_of(trial) = (Block){0};
  PyObject_Free(trial);
  trial = PyObject_Malloc(TRIAL_SIZE);
  bool seen = trial && block_of(trial)->memory == trial && block_of(trial)->size >= TRIAL_SIZE;
  PyObject_Free(trial);
  is_counting = was_counting;
  return seen;
}

static PyObject *count_bytes(PyObject *module, PyObject *wanted) {
  (void)module;
  if (wanted == Py_True && !is_installed()) {
    for (size_t i = 0; i < Py_ARRAY_LENGTH(DOMAINS); i++) {
      PyMemAllocatorEx counting = {&originals[i], counting_malloc, counting_calloc,
                                   counting_realloc, counting_free};
      PyMem_GetAllocator(DOMAINS[i], &originals[i]);
      PyMem_SetAllocator(DOMAINS[i], &counting);
    }
  }
  sampled = allocated;
  is_counting = wanted == Py_True;
  Py_RETURN_NONE;
}

static PyObject *bytes_so_far(PyObject *module, PyObject *unused) {
  (void)module;
  (void)unused;
  long long bytes = allocated;
  if (!is_installed())
    Py_RETURN_NONE;
  PyObject *answer = PyLong_FromLongLong(bytes);
  allocated = bytes;
  return answer;
}

static long long now_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static PyObject *collections; /* [(start, duration, CPU time, generation, thread)] */

/* For gc.callbacks. */
static PyObject *on_collection(PyObject *module, PyObject *arguments) {
  (void)module;
  static long long start;
  static long long cpu_at_start;
  const char *phase;
  PyObject *details;
  if (!PyArg_ParseTuple(arguments, "sO!", &phase, &PyDict_Type, &details))
    return NULL;
  if (strcmp(phase, "start") == 0) {
    cpu_at_start = now_on(CLOCK_THREAD_CPUTIME_ID);
    start = now_on(CLOCK_MONOTONIC);
    Py_RETURN_NONE;
  }
  long long duration = now_on(CLOCK_MONOTONIC) - start;
  long long cpu_time = now_on(CLOCK_THREAD_CPUTIME_ID) - cpu_at_start;
  bool was_counting = is_counting;
  is_counting = false;
  PyObject *row =
      Py_BuildValue("LLLOk", start, duration, Py_MIN(cpu_time, duration),
                    PyDict_GetItemString(details, "generation"), PyThread_get_thread_native_id());
  int failed = !row || PyList_Append(collections, row);
  Py_XDECREF(row);
  is_counting = was_counting;
  return failed ? NULL : Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {{"count_bytes", count_bytes, METH_O, NULL},
                                  {"bytes_so_far", bytes_so_far, METH_NOARGS, NULL},
                                  {"on_collection", on_collection, METH_VARARGS, NULL},
                                  {NULL, NULL, 0, NULL}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "pytest_gcm._probe", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__probe(void);
PyMODINIT_FUNC PyInit__probe(void) {
  PyObject *module = PyModule_Create(&definition);
  sites = PyDict_New();
  collections = PyList_New(0);
  if (module && PyModule_AddObjectRef(module, "sites", sites) == 0 &&
      PyModule_AddObjectRef(module, "collections", collections) == 0)
    return module;
  Py_XDECREF(module);
  return NULL;
}
