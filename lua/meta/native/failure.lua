---@meta gcm.native.failure
-- engine/bindings/script/failure.c

---@class gcm.NativeFailure
---@field blame fun(message: string) raises it at the innermost line of a script
---@field explain fun(problem: any): any a message handler
---@field site fun(): string? "file:line" of the script that is running
---@field watch_coroutine fun() lets an interrupt end the one that is running
local failure = {}
return failure
