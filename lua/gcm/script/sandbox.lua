-- The environment of a script: no files, processes or C modules unless the host allows them.
local failure = require "gcm.script.failure"
local files = require "gcm.native.files"
local json = require "gcm.json"
local native = require "gcm.native.engine"
local old_names = require "gcm.script.old_names"
local portable = require "gcm.script.portable"
local tables = require "gcm.util.tables"
local watch_coroutine = require("gcm.native.failure").watch_coroutine

local sandbox = {}

local SAFE = "_VERSION assert error getmetatable ipairs next pairs pcall rawequal rawget rawlen rawset "
  .. "select tonumber tostring type xpcall"

-- The engine's own Lua shares the methods of strings, so scripts must not reach them.
debug.getmetatable("").__metatable = "string"

---How many prints scripts have made, not counting those of a pass that was given up.
sandbox.prints = 0
local prints_shown = 0

---Set for the rest of a pass that is going to be given up, even if a script catches the error.
sandbox.is_muted = false

---The scripts are about to run again, and what they have printed since then must not appear twice.
---@param count integer an earlier value of sandbox.prints
function sandbox.repeat_prints_from(count)
  sandbox.is_muted = false
  sandbox.prints = count
end

---A plain table, such as a field's, is shown by what it holds.
---@param value any
---@return string
local function printed(value)
  if type(value) == "table" and getmetatable(value) == nil then
    local is_data, data = pcall(portable.value, value)
    if is_data then
      return json.encode(data)
    end
  end
  return tostring(value)
end

---@param ... any
local function print_to_host(...)
  sandbox.prints = sandbox.prints + 1
  if sandbox.is_muted or sandbox.prints <= prints_shown then
    return
  end
  prints_shown = sandbox.prints
  local words = table.pack(...)
  for i = 1, words.n do
    words[i] = printed(words[i])
  end
  native.print(table.concat(words, "\t") .. "\n")
end

---Finalizers run with hooks off, so no time limit could end one.
---@param object table
---@param metatable? table
---@return table
local function set_plain_metatable(object, metatable)
  failure.expect(type(metatable) ~= "table" or not rawget(metatable, "__gc"), "scripts cannot use __gc")
  return setmetatable(object, metatable)
end

---@param make fun(body: function): any
---@return fun(body: function): any
local function interruptible(make)
  return function(body)
    failure.expect(type(body) == "function", "a coroutine takes a function")
    return make(function(...)
      watch_coroutine()
      return body(...)
    end)
  end
end

---@return table
local function restricted_globals()
  ---@type table<string, any>
  local globals = { setmetatable = set_plain_metatable }
  for name in SAFE:gmatch("%S+") do
    globals[name] = _G[name]
  end
  for _, name in ipairs({ "coroutine", "math", "string", "table", "utf8" }) do
    globals[name] = tables.copy(_G[name])
  end
  globals.coroutine.create = interruptible(coroutine.create)
  globals.coroutine.wrap = interruptible(coroutine.wrap)
  globals.os = { clock = os.clock, date = os.date, difftime = os.difftime, time = os.time }
  return setmetatable(globals, {
    __index = function(_, name)
      local withheld = name == "io" or name == "debug" or name == "package" or name == "dofile"
      failure.expect(not withheld, "scripts have no `%s`; --unrestricted allows it", name)
    end,
  })
end

---@type table?
local shared

---Directories whose Lua files scripts may require.
---@type string[]
sandbox.search_path = {}

---@type table<string, any>
local loaded = {}

---@param name string
---@param directory? string the script's own
---@return string? path
local function find_file(name, directory)
  local relative = "/" .. name:gsub("%.", "/")
  for _, root in ipairs(tables.append({ directory }, sandbox.search_path)) do
    local stem = root .. relative
    for _, path in ipairs({ stem .. ".lua", stem .. "/init.lua" }) do
      if files.stat(path) == "file" then
        return path
      end
    end
  end
  return nil
end

---@param name string
---@return any
local function require_stock(name)
  failure.expect(native.unrestricted, "no module `%s` is beside the script or on GCM_PATH", name)
  for _, search in ipairs(rawget(package, "stock_searchers")) do
    local loader, path = search(name)
    if type(loader) == "function" then
      return loader(name, path)
    end
  end
  return package.loaded[name] or failure.expect(false, "no module `%s` is installed", name)
end

-- The parts of gcm's library that are for scripts. The others are the engine and the command.
local PUBLIC = {
  adapters = true,
  causes = true,
  diagnose = true,
  json = true,
  phases = true,
  scheduler = true,
  sources = true,
  stalls = true,
  util = true,
  why = true,
}

---@param name string
---@return boolean
local function is_library(name)
  return PUBLIC[name:match("^gcm%.([^.]+)")] or old_names[name] ~= nil or name:find("^metrics%.") ~= nil
end

---Modules of gcm's own library are loaded anew in here, so they can do no more than a script can.
---@param name string
---@param directory? string
---@return any
local function require_from(name, directory)
  failure.expect(type(name) == "string", "require takes a module's name")
  local is_public = name == "gcm" or is_library(name) or native.unrestricted
  failure.expect(
    is_public or not name:find("^gcm%."),
    "`%s` is private to gcm; scripts cannot require it",
    name
  )
  name = old_names[name] or name
  if name == "gcm" or name == "gcm.json" then
    loaded[name] = loaded[name] or tables.copy(require(name))
  end
  if loaded[name] == nil then
    local path = not name:find("^gcm%.") and find_file(name, directory)
    if path then
      return sandbox.run_file(path)
    end
    local chunk = is_public and native.load_embedded(name, sandbox.environment())
    loaded[name] = (chunk or require_stock)(name) or true
  end
  return loaded[name]
end

---Each file has globals of its own.
---@param directory? string
---@return table
function sandbox.environment(directory)
  if not shared then
    shared = native.unrestricted and _G or restricted_globals()
  end
  local environment = { print = print_to_host }
  environment._G = environment
  function environment.require(name)
    return require_from(name, directory)
  end
  function environment.load(chunk, name, _, globals)
    return load(chunk, name and "=" .. name:gsub("^[=@]", ""), "t", globals or environment)
  end
  return setmetatable(environment, { __index = shared })
end

---@param name string
---@param source string
---@param directory? string
---@return any
function sandbox.run_text(name, source, directory)
  source = source:gsub("^\xef\xbb\xbf", ""):gsub("^#![^\n]*", "")
  local chunk, why = load(source, "@" .. name, "t", sandbox.environment(directory))
  return (chunk or failure.usage("%s", why))()
end

---A file is run once, by whatever path it is reached.
---@param path string
---@return any
function sandbox.run_file(path)
  local kind, identity = files.stat(path)
  if not kind then
    failure.usage("%s: cannot open the script: %s", path, identity)
  elseif loaded[identity] == nil then
    local file <close>, why = io.open(path, "rb")
    local source = file and file:read("a") or failure.usage("%s", why or path .. ": is not a script")
    loaded[identity] = sandbox.run_text(path, source, path:match("^(.*)/") or ".") or true
  end
  return loaded[identity]
end

return sandbox
