# libgcm-alloc counts the bytes that a C or C++ program allocates. It is a library apart from libgcm
# because it stands in front of malloc. It is never sanitized, since a sanitizer replaces malloc too.
ALLOC_FILES := $(BUILD)/lib/libgcm-alloc.so $(BUILD)/lib/pkgconfig/gcm-alloc.pc
all: $(ALLOC_FILES)

$(BUILD)/lib/libgcm-alloc.so: engine/hosts/alloc/alloc.c
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE $(filter-out -fsanitize=%,$(GCM_CFLAGS)) -shared $(LDFLAGS) \
	  -Wl,-soname,libgcm-alloc.so $< -ldl -o $@

$(BUILD)/lib/pkgconfig/gcm-alloc.pc: engine/make/gcm-alloc.pc.in
	@mkdir -p $(@D)
	sed 's|@VERSION@|$(VERSION)|' $< > $@
