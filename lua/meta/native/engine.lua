---@meta gcm.native.engine
-- engine/bindings/system/engine.c

---@class gcm.NativeEngine
---@field spool fun(path: string): gcm.File?, string? a nameless copy
---@field embedded_names fun(prefix: string): string[]
---@field load_embedded fun(name: string, environment: table): function?
---@field print fun(text: string)
---@field unrestricted boolean
local engine = {}
return engine
