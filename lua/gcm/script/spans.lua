-- m:span: pairs the events that begin and end something.
local copies = require "gcm.script.copies"
local failure = require "gcm.script.failure"
local scopes = require "gcm.native.scopes"
local text = require "gcm.util.text"
local where_of = require "gcm.script.where"

local OPTIONS = { key = true, where = true }

---@param key string|string[]|function|nil
---@return fun(e: table): any
local function key_function(key)
  if type(key) == "function" then
    return key
  elseif type(key) == "table" then
    return function(e)
      local parts = {}
      for i, field in ipairs(key) do
        parts[i] = tostring(e[field])
      end
      return table.concat(parts, "\0")
    end
  end
  return function(e)
    return e[key or "tid"]
  end
end

---The end is held only to those conditions whose field it has.
---@param e table
---@param conditions gcm.Condition[]
---@return boolean
local function agrees(e, conditions)
  for _, condition in ipairs(conditions) do
    local value = copies.field(e, condition.field)
    if value ~= nil and not where_of.holds(condition, value) then
      return false
    end
  end
  return true
end

---@param evaluator gcm.BaseEvaluator
---@param begin_type string
---@param end_type string
---@param options table|function|nil
---@param handler? function
return function(evaluator, begin_type, end_type, options, handler)
  if handler == nil then
    options, handler = nil, options --[[@as function]]
  end
  failure.expect(type(handler) == "function", "m:span takes two types, optional options and a function")
  failure.check_options(options or {}, OPTIONS)
  local key_of, where = key_function(options and options.key), options and options.where
  local conditions ---@type gcm.Condition[] of the event that begins
  local open, place = {}, {}
  local unended, unbegun = 0, 0

  evaluator:on(end_type, function(e)
    local key = key_of(e) or false
    local begun = open[key]
    if begun and (not where or agrees(e, conditions)) then
      open[key] = nil
      place.time = begun.time
      scopes.at(nil, place)
      handler(begun, e)
    elseif not where and begin_type ~= end_type then
      unbegun = unbegun + 1
    end
  end)
  evaluator.subscriptions[#evaluator.subscriptions].after = begin_type
  evaluator:on(begin_type, where, function(e)
    local key = key_of(e) or false
    unended = unended + (open[key] and 1 or 0)
    open[key] = copies.copy(e)
  end)
  conditions = evaluator.subscriptions[#evaluator.subscriptions].conditions

  evaluator:flush(function()
    for _ in pairs(open) do
      unended = unended + 1
    end
    for _, side in ipairs({ { unended, begin_type, end_type }, { unbegun, end_type, begin_type } }) do
      if side[1] > 0 then
        local unmatched = text.counted(side[1], "unmatched " .. side[2] .. " event")
        evaluator:warn(
          ("%s: %s left out, for want of %s"):format(evaluator.definition.name, unmatched, side[3])
        )
      end
    end
  end)
end
