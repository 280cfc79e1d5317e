---@meta gcm.native.instrument
-- engine/bindings/script/instrument.c

---@class gcm.NativeInstrument
---@field new fun(kind: string, keys: integer, window: integer?): userdata, function, function and its add and add_span
---@field observe fun(held: userdata, pattern: string, field: string?, keys: string[], where: gcm.Where?)
---@field cells fun(held: userdata, scope: integer): gcm.Cell[] with `keys` as lists
---@field folded fun(held: userdata, scope: integer, for_percentiles: boolean?): gcm.Cell[] one, or none
---@field status fun(held: userdata): boolean, boolean, boolean whether it got a number, a nil, a span with no time
---@field join fun(parts: table[], scope: integer, keys: string[]): table[] a row for each combination of keys
---@field release fun(held: userdata)
local instrument = {}
return instrument
