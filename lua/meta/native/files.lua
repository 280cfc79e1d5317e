---@meta gcm.native.files
-- engine/bindings/script/files.c

---@class gcm.NativeFiles
---@field stat fun(path: string): ("file"|"directory"|"other")?, string, integer its identity (or why not) and size
---@field list fun(path: string): string[]?, string?
---@field spool fun(path: string): gcm.File?, string? a nameless copy
---@field embedded_names fun(prefix: string): string[]
---@field load_embedded fun(name: string, environment: table): function?
---@field print fun(text: string)
---@field unrestricted boolean
local files = {}
return files
