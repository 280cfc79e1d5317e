# `make` builds build/gcm, `make test` runs the specs, `make demo` runs the main job.
# `make V=1` shows each command.
# Each fragment in engine/make/ and spec/ adds one concern: its packages, flags and targets.

VERSION := 0.1.0
BUILD ?= build
LUA ?= lua5.4
CFLAGS ?= -O3 -g -fno-plt

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
  -Wmissing-prototypes -Wformat=2 -Wvla -Wundef -Wwrite-strings $(if $(WERROR),-Werror)
GCM_CPPFLAGS = -Iengine -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DGCM_VERSION='"$(VERSION)"' $(PACKAGE_CFLAGS)
GCM_CFLAGS = -std=c17 -fPIC -fvisibility=hidden -pthread $(WARNINGS) $(CFLAGS)
GCM_LIBS = $(PACKAGE_LIBS) -pthread -lm

# engine/hosts/ holds the clients of gcm.h; everything else is the library.
HOST_SOURCES := $(sort $(shell find engine/hosts/lua -name '*.c'))
CLI_SOURCES := $(sort $(shell find engine/hosts/command -name '*.c'))
LIBRARY_SOURCES := $(filter-out engine/hosts/%,$(sort $(shell find engine -name '*.c')))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
LIBRARY_OBJECTS = $(call objects,$(LIBRARY_SOURCES)) $(BUILD)/obj/embedded.o

SAY := $(if $(V)$(findstring s,$(firstword -$(MAKEFLAGS))),:,echo)
ifndef V
.SILENT:
endif

.PHONY: all clean
all: $(BUILD)/gcm $(BUILD)/lua/gcm/core.so

include engine/make/packages.mk
include $(filter-out %/packages.mk,$(sort $(wildcard engine/make/*.mk spec/*.mk spec/*/*.mk spec/suites/*/*.mk)))

$(BUILD)/obj/%.o: %.c | check-packages
	@mkdir -p $(@D) && $(SAY) Compiling $<
	$(CC) $(GCM_CPPFLAGS) $(CPPFLAGS) $(GCM_CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/gcm: $(call objects,$(CLI_SOURCES) $(HOST_SOURCES)) $(LIBRARY_OBJECTS)
	@$(SAY) Linking $@
	$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(LUA_STATIC_LIBS) $(GCM_LIBS) -o $@

# The interpreter that loads the module supplies the Lua API.
$(BUILD)/lua/gcm/core.so: $(call objects,$(HOST_SOURCES)) $(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	$(CC) -shared $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(GCM_LIBS) -o $@

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
