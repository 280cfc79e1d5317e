# libperf drives the kernel's counters. LIBPERF is `system` (pkg-config's), `source` (built once
# from the distribution's kernel sources, outside the tree) or `no` (gcm only reads traces).
ifndef LIBPERF
LIBPERF := $(if $(shell pkg-config --exists libperf 2>/dev/null && echo found),system,source)
endif
GCM_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/gcm
LIBPERF_SOURCES ?= $(GCM_CACHE)/libperf/sources

ifeq ($(LIBPERF),no)
LIBRARY_SOURCES := $(filter-out engine/os/libperf/%,$(LIBRARY_SOURCES))
else
LIBRARY_SOURCES := $(filter-out engine/os/no-libperf/%,$(LIBRARY_SOURCES))
BUILD_NEEDS += file:/usr/include/perfmon/pfmlib.h=libpfm4-dev
endif

ifeq ($(LIBPERF),system)
BUILD_NEEDS += pc:libperf=libperf-dev
else ifeq ($(LIBPERF),source)
LIBPERF_CACHED = $(GCM_CACHE)/libperf/$(shell $(CC) -dumpmachine)
# The build has a copy, since `sudo make install` runs with another home, and so another cache.
LIBPERF_PREFIX := $(BUILD)/libperf
BUILD_NEEDS += cmd:xz=xz-utils
GCM_CPPFLAGS += -isystem $(LIBPERF_PREFIX)/include -DLIBPERF_API=
GCM_LIBS += $(LIBPERF_PREFIX)/lib/libperf.a $(LIBPERF_PREFIX)/lib/libapi.a
LIBPERF_USERS := $(filter engine/os/% engine/bindings/system/% engine/api/%,$(LIBRARY_SOURCES))
$(call objects,$(LIBPERF_USERS)) $(addprefix tidy/,$(LIBPERF_USERS)) $(BUILD)/obj/embedded.o: \
  | $(LIBPERF_PREFIX)/lib/libperf.a

$(LIBPERF_PREFIX)/lib/libperf.a: | check-packages
	@sh engine/make/libperf.sh $(abspath $(LIBPERF_SOURCES)) $(abspath $(LIBPERF_CACHED)) '$(CC)'
	@mkdir -p $(LIBPERF_PREFIX) && cp -R $(LIBPERF_CACHED)/include $(LIBPERF_CACHED)/lib $(LIBPERF_PREFIX)
else ifneq ($(LIBPERF),no)
$(error LIBPERF is system, source or no)
endif

# Everything links embedded.o, so a change of LIBPERF links everything again.
$(BUILD)/obj/embedded.o: $(BUILD)/libperf-$(LIBPERF).stamp
$(BUILD)/libperf-$(LIBPERF).stamp:
	@mkdir -p $(@D) && rm -f $(@D)/libperf-*.stamp && touch $@
