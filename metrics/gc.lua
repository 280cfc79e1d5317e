local gcm = require "gcm"

-- stylua: ignore
local COLUMNS = {
  "pid", "number", "start:time", "generation", "type", "name", "reason", "compacting", "duration:ns",
  "pause:ns", "longest_pause:ns", "suspension:ns", "final_pause:ns", "heap_before:bytes", "heap_after:bytes",
  "promoted:bytes", "cpu_time:ns", "spaces:bytes",
}

return gcm.metric("gc", "Collections: how many, of which generation, and what each did", function(m)
  local function count(name, help, where)
    m:sum(name, "count", { help = help }):observe("gc.collection", 1, where)
  end
  count("gc.count", "finished collections")
  count("gc.gen0.count", "of the young generation", { generation = 0 })
  count("gc.gen1.count", "of .NET's middle generation", { generation = 1 })
  count("gc.gen2.count", "of the old generation or the whole heap", { generation = 2 })
  count("gc.full.count", "blocking collections of the whole heap", { generation = 2, type = "blocking" })
  local reported = { ["gc.collection"] = "evacuation_failed" }
  m:sum(
    "gc.evacuation_failures",
    "count",
    { help = "collections with no room for survivors", from = reported }
  ):observe("gc.collection", 1, { evacuation_failed = true })
  m:histogram("gc.pause", "ns", { help = "all the pauses of one collection" })
    :observe("gc.collection", "pause")
  m:histogram("gc.gen2.pause", "ns", { help = "all the pauses of one gen 2 collection" })
    :observe("gc.collection", "pause", { generation = 2 })
  m:table("collections", { columns = COLUMNS, help = "every collection" }):observe("gc.collection")
end)
