---@meta gcm.native.events
-- engine/bindings/script/events.c. copy, field and symbol return nothing for a value that is no live event.

---@class gcm.NativeEvents
---@field owner fun(blame: integer): userdata, fun(self, type: string, fields: table) and its emit
---@field emitter fun(owner: userdata, type: string, names: string[]): fun(...)
---@field subscribe fun(owner: userdata, pattern: string, where: gcm.Where?, handler: function, read: table<string, true>, gate?: string, arguments?: string[]): fun(floor: integer) events whose `gate` is below the floor are passed over
---@field current_input fun(): integer?
---@field copy fun(e: any): table?
---@field pick fun(from: any, names: string[]): table
---@field field fun(e: any, name: string): true?, any
---@field symbol fun(e: any, name: string): true?, string?
local events = {}
return events
