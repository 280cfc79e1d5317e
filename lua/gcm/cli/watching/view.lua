-- The copy of a window that the engine reads. A new copy takes over when the recording has gained a
-- file, and now and then, so that the engine forgets threads that have ended.
local Copy = require "gcm.record.window.copy"
local Directory = require "gcm.record.directory"
local console = require "gcm.cli.console"
local files = require "gcm.native.files"

---@class gcm.View
---@field private engine gcm.Engine
---@field private window gcm.Window
---@field private warn fun(text: string)
---@field private copy? gcm.WindowCopy
---@field private made gcm.Checkpoint when that was begun
---@field private is_broken? boolean a write to it has failed
---@field private number integer of copies so far
---@field private sizes table<string, integer> of the copy's files at `measured_at`
---@field private measured_at integer
local View = {}
View.__index = View

local SECOND = 1000000000
-- The least of the past that a new copy starts with, for the engine to know what is under way.
View.OVERLAP = 10 * SECOND
local OLDEST, LARGEST = 600 * SECOND, 1 << 30
-- The engine may read the start of a file again, and what it has lately read.
local SPARED, SPARED_TIME = 256 << 10, 2 * SECOND

---@param engine gcm.Engine
---@param window gcm.Window
---@param warn fun(text: string)
---@return gcm.View
function View.new(engine, window, warn)
  return setmetatable({ engine = engine, window = window, warn = warn, number = 0 }, View)
end

---@param copy gcm.WindowCopy?
local function remove(copy)
  if copy then
    copy:close()
    Directory.remove(copy.path)
  end
end

---@private
function View:free_what_was_read()
  local copy = assert(self.copy)
  if copy.reached.time - self.measured_at < SPARED_TIME then
    return
  end
  for name, output in pairs(copy.outputs) do
    local size = (self.sizes[name] or 0) // SPARED * SPARED - 2 * SPARED
    if size > 0 and name ~= "links" then
      output.file:discard(SPARED, size)
    end
    self.sizes[name] = output.file:size()
  end
  self.measured_at = copy.reached.time
end

---@private
---@param from integer how far back it should reach
---@return gcm.WindowCopy? copy
---@return string? why not
function View:new_copy(from)
  self.number = self.number + 1
  local path = ("%s-%d"):format(self.window.path, self.number)
  local made, why = files.make_directory(path)
  if not made then
    return nil, why
  end
  local copy = Copy.new(self.window, path, self.window:since(from))
  why = copy:extend()
  if why then
    remove(copy)
    return nil, why
  end
  return copy
end

---Lets the engine read all that the window holds.
---@param may_renew boolean whether this is a good time for a new copy that is not needed yet
---@return gcm.Growth growth "waiting" also while the disk is full
function View:read(may_renew)
  local old = self.copy
  -- A copy that can wait takes the whole window, so as not to lose the start of a long stall.
  local is_due, from = true, math.mininteger
  if old and not self.is_broken then
    local count = old.count
    self.is_broken = old:extend() ~= nil
    local age, size = old.reached.time - self.made.time, old.reached.bytes - self.made.bytes
    is_due = self.is_broken or old.count > count or (may_renew and (age > OLDEST or size > LARGEST))
    if old.count > count then
      from = old.reached.time - View.OVERLAP
    end
  end
  if is_due then
    local copy, why = self:new_copy(from)
    self.is_broken = not copy
    if not copy then
      self.warn(("nothing is seen until %s can be written again: %s"):format(self.window.path, why))
      return "waiting"
    end
    self.copy = copy
    self.made = copy.reached
    self.sizes = {}
    self.measured_at = copy.reached.time
  end
  local growth = console.check(self.engine:follow(self.copy.path))
  if old ~= self.copy then
    remove(old)
  end
  self:free_what_was_read()
  return growth
end

function View:__close()
  remove(self.copy)
end

return View
