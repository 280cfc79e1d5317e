-- What a script holds in place of one of the engine's objects: the methods that the object's class
-- lists in PUBLIC, and no way to its fields.
local failure = require "gcm.script.failure"
local is_native = require("gcm.native.engine").is_native

local handle = {}

---@type table<table, table> the object behind each handle
local objects = setmetatable({}, { __mode = "k" })

---@param result any
---@param ... any
---@return any ...
local function expose(result, ...)
  local class = type(result) == "table" and getmetatable(result)
  if type(class) == "table" and rawget(class, "PUBLIC") then
    return handle.of(result), ...
  end
  return result, ...
end

---@param name string
---@return function
local function forwarder(name)
  return function(self, ...)
    local object = objects[self]
    if not object then
      failure.expect(false, "call it with a colon, as in m:%s(...)", name)
    end
    return expose(object[name](object, ...))
  end
end

---@type table<table, table> the metatable of each class's handles
local metatables = setmetatable({}, { __mode = "k" })

---@param class table
---@return table
local function metatable_of(class)
  if not metatables[class] then
    local methods = {}
    for _, name in ipairs(class.PUBLIC) do
      methods[name] = is_native(class[name]) and class[name] or forwarder(name)
    end
    metatables[class] = { __index = methods, __metatable = false }
  end
  return metatables[class]
end

---Methods in C do not look at `self`, so a script calls them directly.
---@param object table
---@return any
function handle.of(object)
  if not object.handle then
    local class, own = getmetatable(object), {}
    for _, name in ipairs(class.PUBLIC) do
      if is_native(rawget(object, name)) then
        own[name] = object[name]
      end
    end
    objects[own] = object
    object.handle = setmetatable(own, metatable_of(class))
  end
  return object.handle
end

return handle
