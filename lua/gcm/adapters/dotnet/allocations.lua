-- Emits gc.alloc from allocation ticks, or from the randomised samples of .NET 10 and later.
local trace = require "gcm.adapters.dotnet.trace"

local TICK = trace.GC .. "AllocationTick"
local SAMPLE = trace.RUNTIME .. "AllocationSampling"
local KINDS = { [0] = "small", "large", "pinned" }
local MEAN_SAMPLE_DISTANCE = 100 * 1024

local allocations = {}

---An object is sampled with a chance that grows with its size, and stands for those that were not.
---@param size integer?
---@return integer?
local function bytes_behind_sample(size)
  if size and size > 0 then
    return math.tointeger(size // (1 - math.exp(-size / MEAN_SAMPLE_DISTANCE)))
  end
end

---@param a gcm.Adapter
function allocations.follow(a)
  -- Both kinds describe the same bytes, so a process keeps to the one that it shows first.
  local chosen = {}
  local fields = { runtime = "dotnet" }

  ---@param e gcm.Event
  ---@param type string
  ---@param bytes integer?
  local function emit(e, type, bytes)
    local pid = e.pid
    chosen[pid or 0] = chosen[pid or 0] or type
    if bytes and chosen[pid or 0] == type then
      fields.domain = pid
      fields.bytes = bytes
      fields.size = e.ObjectSize
      fields.kind = KINDS[e.AllocationKind]
      fields.class = e.TypeName
      a:emit("gc.alloc", fields)
    end
  end

  a:on(TICK, function(e)
    emit(e, TICK, e.AllocationAmount64 or e.AllocationAmount)
  end)
  a:on(SAMPLE, function(e)
    emit(e, SAMPLE, bytes_behind_sample(e.ObjectSize))
  end)
  a:flush(function()
    if not next(chosen) then
      trace.lacks(
        a,
        "gc.alloc",
        "the .NET trace has no allocation ticks; record with `gcm record --for alloc`, or "
          .. "at level 5: Microsoft-Windows-DotNETRuntime:0x1:5"
      )
    end
  end)
end

return allocations
