-- A script's table whose rows need no ordering as they come. They are packed in C, and an event
-- that it observes never enters Lua.
local columns = require "gcm.script.columns"
local native = require "gcm.native.row_log"

---@class gcm.RowLog
---@field declaration gcm.Declaration
---@field metric gcm.MetricEvaluator
---@field held userdata
---@field add fun(self: gcm.RowLog, row: table)
---@field names? string[] of its columns, once it has a row
local RowLog = {}
RowLog.__index = RowLog
RowLog.PUBLIC = { "add", "admits", "observe" }

---@param declaration gcm.Declaration
---@param metric gcm.MetricEvaluator
---@param needed gcm.NeededRows
---@return gcm.RowLog
function RowLog.new(declaration, metric, needed)
  local options = { in_total = needed.rows, in_scope = needed.rows }
  if not needed.in_scopes then
    options.in_scope = 0
  end
  if declaration.thinned then
    local axes = require("gcm.result.thinning").axes
    options.time, options.rank, options.smallest = axes(declaration.columns, declaration.sort)
    options.thinned = declaration.thinned
  end
  local self =
    setmetatable({ declaration = declaration, metric = metric, held = native.new(options) }, RowLog)
  self.add = native.adder(self.held, columns.copy_row, self)
  return self
end

---Every row counts, even one that is not kept.
---@return boolean
function RowLog.admits()
  return true
end

---Adds a row per event, from the fields that the columns name.
---@param pattern string
---@param where? gcm.Where
---@return gcm.RowLog
function RowLog:observe(pattern, where)
  if not self.declaration.columns then
    self.metric:on(pattern, where, function(e)
      self:add(e)
    end)
    return self
  end
  local subscription = { pattern = pattern, where = where, instrument = self, read = {} }
  self.metric:register(subscription)
  native.observe(self.held, pattern, columns.names(self.declaration.columns), subscription.filter)
  return self
end

---@return boolean has_data
---@return boolean got_nil
function RowLog:status()
  return native.has_data(self.held), false
end

---Takes out the rows of a scope, in the form that outlasts the recording.
---@param scope integer
---@param origin? integer the recording's start
---@return table[] rows which may be a packed list
---@return integer omitted how many more there were
function RowLog:collect(scope, origin)
  return native.take(self.held, scope, columns.portable_rows(self.declaration, origin))
end

function RowLog:release()
  native.release(self.held)
end

return RowLog
