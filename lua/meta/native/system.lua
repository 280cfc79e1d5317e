---@meta gcm.system
-- engine/hosts/command/system.c

---@class gcm.System
---@field catch_interrupts fun(engine: gcm.Engine) the first SIGINT or SIGTERM interrupts the engine
---@field caught_signal fun(): integer?
---@field terminal_width fun(descriptor: integer): integer? nil if it is no terminal
---@field seconds fun(): number on a steady clock
---@field sleep fun(seconds: number) a signal ends it early
---@field resolve fun(path: string): ("file"|"directory"|"other")?, string? its kind and its real path
---@field open_beside fun(path: string): file*?, string a new file and its name, or why not
local system = {}
return system
