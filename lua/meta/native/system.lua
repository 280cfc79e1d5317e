---@meta gcm.system
-- engine/hosts/command/system.c

---@class gcm.System
---@field catch_interrupts fun(engine: gcm.Engine) the first SIGINT or SIGTERM interrupts the engine
---@field caught_signal fun(): integer?
---@field terminal_width fun(descriptor: integer): integer? nil if it is no terminal
---@field seconds fun(): number on a steady clock
---@field sleep fun(seconds: number) a signal ends it early
---@field trim_memory fun() gives freed memory back to the kernel
local system = {}
return system
