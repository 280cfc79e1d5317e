# libgcm, shared and static. Both export only gcm_*.
SOVERSION := 0
SHARED_LIBRARY := libgcm.so.$(VERSION)
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)

LIBRARY_FILES := $(addprefix $(BUILD)/lib/,$(SHARED_LIBRARY) libgcm.so.$(SOVERSION) libgcm.so libgcm.a pkgconfig/gcm.pc) \
  $(BUILD)/include/gcm.h

.PHONY: library
library: $(LIBRARY_FILES)
all: library

$(BUILD)/lib/$(SHARED_LIBRARY): $(LIBRARY_OBJECTS) engine/make/libgcm.map
	@mkdir -p $(@D)
	$(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,-soname,libgcm.so.$(SOVERSION) -Wl,--version-script=engine/make/libgcm.map \
	  $(filter %.o,$^) $(LUA_LIBS) $(GCM_LIBS) -o $@

$(BUILD)/lib/libgcm.so.$(SOVERSION) $(BUILD)/lib/libgcm.so: $(BUILD)/lib/$(SHARED_LIBRARY)
	ln -sf $(SHARED_LIBRARY) $@

# One object, with libperf inside if it was built here, so that every other name can be made local.
$(BUILD)/lib/libgcm.a: $(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	$(CC) -r -nostdlib $(filter %.o,$^) $(filter %.a,$(GCM_LIBS)) -o $(BUILD)/obj/libgcm.o
	$(OBJCOPY) --wildcard --keep-global-symbol='gcm_*' $(BUILD)/obj/libgcm.o
	rm -f $@ && $(AR) rcs $@ $(BUILD)/obj/libgcm.o

$(BUILD)/include/gcm.h: engine/gcm.h
	@mkdir -p $(@D)
	cp $< $@

# $(call pkg_config_file,LIBDIR,INCLUDEDIR) is a command that prints gcm.pc.
pkg_config_file = sed -e 's|@LIBDIR@|$(1)|' -e 's|@INCLUDEDIR@|$(2)|' -e 's|@VERSION@|$(VERSION)|' \
  -e 's|@LIBS@|$(strip $(LUA_LIBS) $(filter-out %.a,$(GCM_LIBS)))|' engine/make/gcm.pc.in

$(BUILD)/lib/pkgconfig/gcm.pc: engine/make/gcm.pc.in $(BUILD)/lib/libgcm.a
	@mkdir -p $(@D)
	@$(call pkg_config_file,$${pcfiledir}/..,$${pcfiledir}/../../include) > $@
