local gcm = require "gcm"

local DESCRIPTION = "For how long the cgroup or the machine was short of CPU, disk or memory"
local RESOURCES = {
  { name = "cpu", help = "some task waited for a CPU" },
  { name = "io", help = "some task waited for a disk" },
  { name = "memory", help = "some task waited for swap, for reclaim or for pages that were dropped" },
  { name = "steal", help = "the hypervisor kept a CPU from the machine, on average" },
}

return gcm.metric("pressure", DESCRIPTION, function(m)
  local help = "the time sampled: of the program's cgroup if that reports pressure, else of the machine"
  m:sum("pressure.sampled", "ns", { by = "of", help = help }):observe("gcm.pressure", "duration")
  for _, resource in ipairs(RESOURCES) do
    local name = "pressure." .. resource.name
    m:sum(name, "ns", { help = resource.help }):observe("gcm.pressure", resource.name .. "_time")
    m:ratio(name .. ".share", "ratio", name, "pressure.sampled", { help = "of wall time" })
  end
end)
