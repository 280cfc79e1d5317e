local gcm = require "gcm"

local COLUMNS = "pid number start:time generation type name reason compacting duration:ns pause:ns "
  .. "longest_pause:ns suspension:ns final_pause:ns heap_before:bytes heap_after:bytes promoted:bytes "
  .. "cpu_time:ns spaces"

return gcm.metric("gc", "Collections: how many, of which generation, and what each did", function(m)
  m:sum("gc.count", "count", { help = "finished collections" }):observe("gc.collection", 1)
  for generation = 0, 2 do
    m:sum(("gc.gen%d.count"):format(generation), "count")
      :observe("gc.collection", 1, { generation = generation })
  end
  m:histogram("gc.pause", "ns", { help = "all the pauses of one collection" })
    :observe("gc.collection", "pause")
  m:histogram("gc.gen2.pause", "ns", { help = "all the pauses of one gen 2 collection" })
    :observe("gc.collection", "pause", { generation = 2 })

  m:finish(function()
    if m:has("gc.collection") and not m:has("gc.collection", "generation") then
      for _, name in ipairs { "gc.gen0.count", "gc.gen1.count", "gc.gen2.count", "gc.gen2.pause" } do
        m:missing(name, "this runtime's collections have no generation")
      end
    end
  end)

  local columns = {}
  for column in COLUMNS:gmatch("%S+") do
    table.insert(columns, column)
  end
  m:table("collections", { columns = columns }):observe("gc.collection")
end)
