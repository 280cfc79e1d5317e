-- gc.config and gc.out_of_memory. The JVM repeats its settings in each chunk.

local OLD_COLLECTORS = {
  G1Old = "G1",
  ParallelOld = "Parallel",
  ConcurrentMarkSweep = "CMS",
  Shenandoah = "Shenandoah",
  Z = "ZGC",
  ["ZGC Major"] = "ZGC",
}
local YOUNG_COLLECTORS = { ParallelScavenge = "Parallel", DefNew = "Serial" }

local FLAGS = { MaxMetaspaceSize = "metaspace_limit", G1HeapRegionSize = "region_size" }

-- A limit that is not set is nearly 2^64, which reads as a negative number, or else about 2^63.
local LARGEST_LIMIT = 1 << 50

---@param a gcm.Adapter
local function read_config(a)
  ---@param e gcm.Event
  ---@param field string
  ---@param value string|integer|nil
  local function emit(e, field, value)
    if value then
      a:emit("gc.config", { [field] = value, runtime = "jvm", domain = e.pid })
    end
  end

  a:on("jdk.GCConfiguration", function(e)
    emit(e, "collector", OLD_COLLECTORS[e.oldCollector] or YOUNG_COLLECTORS[e.youngCollector])
  end)
  a:on("jdk.GCHeapConfiguration", function(e)
    emit(e, "heap_limit", e.maxSize)
  end)
  -- "OpenJDK 64-Bit Server VM (25.472-b08) for linux-amd64 JRE (1.8.0_472-b08), built on ..."
  a:on("jdk.JVMInformation", function(e)
    emit(e, "version", (e.jvmVersion or ""):match("%(([^()]+)%), built on"))
  end)
  for name, field in pairs(FLAGS) do
    a:on("jdk.UnsignedLongFlag", { name = name }, function(e)
      local bytes = e.value or 0
      if bytes > 0 and bytes < LARGEST_LIMIT then
        emit(e, field, bytes)
      end
    end)
  end
end

---@param a gcm.Adapter
return function(a)
  if a:wants("gc.config") then
    read_config(a)
  end
  if a:wants("gc.out_of_memory") then
    a:on("jdk.MetaspaceOOM", function(e)
      a:emit("gc.out_of_memory", { space = "metaspace", runtime = "jvm", domain = e.pid })
    end)
  end
end
