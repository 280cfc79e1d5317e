---@meta gcm.native.engine
-- engine/bindings/system/engine.c

---@class gcm.NativeEngine
---@field spool fun(path: string): gcm.File?, string? a nameless copy
---@field embedded_names fun(prefix: string): string[]
---@field load_embedded fun(name: string, environment: table): function?
---@field is_native fun(value: any): boolean whether it is a function in C
---@field print fun(text: string)
---@field unrestricted boolean
local engine = {}
return engine
