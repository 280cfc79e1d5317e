# The Lua library and the shipped metrics are compiled into the binary, so it runs from anywhere.
EMBEDDED_FILES := $(sort $(shell find lua/gcm metrics -type f))
# NAME=PATH: text from a package, which `require NAME` returns.
EMBEDDED_ASSETS +=

$(BUILD)/embedded.c: engine/make/embed.lua engine/make/bytecode.lua $(EMBEDDED_FILES) $(shell find lua/gcm metrics -type d) | check-packages
	@mkdir -p $(@D)
	@$(LUA) engine/make/embed.lua $(EMBEDDED_FILES) $(EMBEDDED_ASSETS) > $@.tmp
	@mv $@.tmp $@

$(BUILD)/obj/embedded.o: $(BUILD)/embedded.c engine/bindings/script/embedded.h
	@mkdir -p $(@D)
	$(CC) $(GCM_CPPFLAGS) $(GCM_CFLAGS) -Wno-overlength-strings -c $< -o $@
