---@meta gcm.native.files
-- engine/bindings/system/files.c. A call that fails returns nil, a message and an errno.
-- The modes "shared" and "directory" do not follow a link.
-- What it creates is private to its owner, except with `open_beside`.

---An open file, pipe or socket, closed with its scope or when collected.
---@class gcm.File
---@field read fun(self): string? what there is now, which may be ""; nil at the end
---@field read_at fun(self, offset: integer, size: integer): string
---@field size fun(self): integer, integer its length, and the disk space that it takes
---@field reserve fun(self, size: integer): true?, string? sets disk space aside for the next write
---@field write fun(self, data: string): true?, string?
---@field give fun(self, uid: integer): true?, string? makes another user its owner
---@field discard fun(self, from: integer, size: integer): true?, string? frees their disk space
---@field lock fun(self): true?, string? takes an exclusive lock, unless somebody has one
---@field has_writer fun(self): boolean? whether anybody has it open for writing; nil if that cannot be told
---@field path fun(self): string a path that leads to it, in this process
---@field close fun(self)

---The kind of file, its identity (or why there is none), its size, owner and number of links.
---@alias gcm.Stat fun(path: string): ("file"|"directory"|"other")?, string, integer, integer, integer

---@class gcm.NativeFiles
---@field stat gcm.Stat
---@field lstat gcm.Stat does not follow a link
---@field list fun(path: string): string[]?, string? the names in a directory, in any order
---@field free_space fun(path: string): integer?, string? in bytes, on its file system
---@field resolve fun(path: string): string?, string? the real path
---@field open fun(path: string, mode?: "read"|"write"|"create"|"both"|"shared"|"directory"): gcm.File?, string?, integer?
---@field open_beside fun(path: string): file*?, string a new file to replace that one, and its name
---@field pipe fun(): gcm.File?, gcm.File|string the ends for reading and writing
---@field stderr fun(): gcm.File?, string?
---@field private_mount fun(type: string): gcm.File?, string? the root of a mount that no other process sees
---@field wait fun(files: gcm.File[], ns: integer): gcm.File[] those that can be read
---@field make_directory fun(path: string): true?, string?, integer?
---@field read_link fun(path: string): string?, string?
---@field make_link fun(target: string, path: string): true?, string?
---@field set_mode fun(path: string, mode: integer): true?, string?
---@field make_fifo fun(path: string): true?, string?
---@field make_private fun(path: string): true?, string?
---@field remove fun(path: string): true?, string?
local files = {}
return files
