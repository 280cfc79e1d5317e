-- The latest part of a recording that is being written. All that is older is freed, and any stretch
-- that is left can be copied out as an ordinary recording.
local Track = require "gcm.record.window.track"
local cutters = require "gcm.record.window.cutters"
local files = require "gcm.native.files"

---How far each file had been written at one time.
---@class gcm.Checkpoint
---@field time integer
---@field offsets table<string, integer> a file that is not named had not begun
---@field bytes integer their sum

---@class gcm.Window
---@field path string
---@field tracks table<string, gcm.Track>
---@field cutters table<string, gcm.Cutter|false>
---@field private checkpoints gcm.Checkpoint[] oldest first
---@field private pids table<integer, true>
---@field private forgotten integer the bytes of files that are gone
---@field private say fun(text: string)
local Window = {}
Window.__index = Window

local LONGEST_SILENCE = 1500000000

---@param path string of the recording
---@param time integer when it began
---@param say fun(text: string) may be told the same thing again and again
---@return gcm.Window
function Window.new(path, time, say)
  return setmetatable({
    path = path,
    tracks = {},
    cutters = {},
    checkpoints = { { time = time, offsets = {}, bytes = 0 } },
    pids = {},
    forgotten = 0,
    say = say,
  }, Window)
end

function Window:__close()
  for _, track in pairs(self.tracks) do
    track:close()
  end
end

---@private
function Window:find_files()
  for _, name in ipairs(files.list(self.path) or {}) do
    -- A log that was rotated away is still read through the descriptor that is open on it.
    if not self.tracks[name] and not name:find("^%.") and not name:find("%.log%.%d+$") then
      self.tracks[name] = Track.new(self.path .. "/" .. name)
    end
  end
end

---Takes in what has been written since the last call.
---@param time integer now
function Window:update(time)
  self:find_files()
  local before = self:newest().offsets
  local checkpoint = { time = time, offsets = {}, bytes = self.forgotten }
  for name, track in pairs(self.tracks) do
    track:refresh()
    if self.cutters[name] == nil then
      self.cutters[name] = cutters.choose(track, self.pids)
    end
    local cutter, offset = self.cutters[name], before[name] or 0
    if cutter == false then
      self.say(("%s is left out: `gcm watch` cannot read that format while it grows"):format(name))
      track:discard(track.size)
    elseif cutter then
      checkpoint.offsets[name] = track.size > offset and cutter.scan(offset) or offset
      checkpoint.bytes = checkpoint.bytes + checkpoint.offsets[name]
    end
  end
  table.insert(self.checkpoints, checkpoint)
end

---@return gcm.Checkpoint
function Window:newest()
  return self.checkpoints[#self.checkpoints]
end

---Whether the recorder, which writes several times a second, has lately been unable to.
---@return boolean
function Window:is_stalled()
  local newest = self:newest()
  local earlier = self:since(newest.time - LONGEST_SILENCE)
  return earlier.bytes == newest.bytes and newest.time - earlier.time >= LONGEST_SILENCE
end

---The checkpoint from which a copy reaches back to a time, as far as it fits into `bytes`.
---@param time integer
---@param bytes? number
---@return gcm.Checkpoint
function Window:since(time, bytes)
  local least = self:newest().bytes - (bytes or math.huge)
  for index, checkpoint in ipairs(self.checkpoints) do
    local following = self.checkpoints[index + 1]
    if following and following.time > time and checkpoint.bytes >= least then
      return checkpoint
    end
  end
  return self:newest()
end

---A runtime's file is named after its process. A service may start any number of those.
---@private
---@param name string of a file that has not grown within the window
function Window:forget_if_ended(name)
  local pid, track = name:match("^%l+%-(%d+)%."), self.tracks[name]
  if pid and not files.stat("/proc/" .. pid) then
    self.forgotten = self.forgotten + track.size
    self.tracks[name] = nil
    self.cutters[name] = nil
    track:close()
    files.remove(track.path)
  end
end

---Frees what is older than a time, or does not fit into `bytes`. On a disk that is filling up, the
---window shrinks to half of what it could have, so that the recording can go on.
---@param time integer
---@param bytes number
function Window:trim(time, bytes)
  local held = self:newest().bytes - self.checkpoints[1].bytes
  local oldest = self:since(time, math.min(bytes, (held + (files.free_space(self.path) or math.huge)) / 2))
  while self.checkpoints[1] ~= oldest do
    table.remove(self.checkpoints, 1)
  end
  for name, offset in pairs(oldest.offsets) do
    local track = self.tracks[name]
    -- A cutter may look at the last bytes before a cut.
    local why = track and track:discard(offset - 8)
    if why then
      self.say(("cannot free what has been read in %s: %s; set TMPDIR to a tmpfs"):format(self.path, why))
    elseif track and offset == track.size and oldest ~= self:newest() then
      self:forget_if_ended(name)
    end
  end
end

return Window
