-- gc.alloc and memory.usage.

---@param a gcm.Adapter
local function read_allocations(a)
  local sample = { runtime = "jvm" }

  ---@param e gcm.Event
  ---@param kind string
  ---@param bytes integer?
  ---@param size integer?
  local function emit(e, kind, bytes, size)
    sample.kind, sample.bytes, sample.size = kind, bytes, size
    sample.class, sample.domain = e.objectClass, e.pid
    a:emit("gc.alloc", sample)
  end

  -- A new TLAB stands for all the objects that will fill it. async-profiler may leave its size 0.
  a:on("jdk.ObjectAllocationInNewTLAB", function(e)
    emit(e, "tlab", math.max(e.tlabSize or 0, e.allocationSize or 0), e.allocationSize)
  end)
  a:on("jdk.ObjectAllocationOutsideTLAB", function(e)
    if a:has("jdk.ObjectAllocationInNewTLAB") or not a:has("jdk.ObjectAllocationSample") then
      emit(e, "outside", e.allocationSize, e.allocationSize)
    end
  end)
  -- Samples are drawn from the two events above, so with either they would count bytes twice.
  a:on("jdk.ObjectAllocationSample", function(e)
    if not a:has("jdk.ObjectAllocationInNewTLAB") then
      emit(e, "sample", e.weight)
    end
  end)
end

---@param a gcm.Adapter
local function read_usage(a)
  a:on("jdk.ResidentSetSize", function(e)
    a:emit("memory.usage", { working_set = e.size })
  end)
  local emit_heap = a:emitter("memory.usage", { "heap" })
  a:on_fields("jdk.GCHeapMemoryUsage", { "used" }, emit_heap)
  a:on_fields("jdk.GCHeapSummary", { "heapUsed" }, emit_heap)
end

---@param a gcm.Adapter
return function(a)
  if a:wants("gc.alloc") then
    read_allocations(a)
  end
  if a:wants("memory.usage") then
    read_usage(a)
  end
end
