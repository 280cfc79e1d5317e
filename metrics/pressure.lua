local gcm = require "gcm"

local DESCRIPTION = "For how long the cgroup or the machine was short of CPU, disk or memory"
local RESOURCES = {
  { name = "cpu", help = "some task waited for a CPU" },
  { name = "io", help = "some task waited for a disk" },
  { name = "memory", help = "some task waited for swap, for reclaim or for pages that were dropped" },
  { name = "steal", help = "the hypervisor kept a CPU from the machine, on average" },
}

return gcm.metric("pressure", DESCRIPTION, function(m)
  m:sum("pressure.sampled", "ns", { hidden = true }):observe("gcm.pressure", "duration")
  for _, resource in ipairs(RESOURCES) do
    local name = "pressure." .. resource.name
    m:sum(name, "ns", { help = resource.help }):observe("gcm.pressure", resource.name .. "_time")
    m:ratio(name .. ".share", "ratio", name, "pressure.sampled", { help = "of wall time" })
  end
  local is_of_machine = false
  m:on("gcm.pressure", { of = "machine" }, function()
    is_of_machine = true
  end)
  m:finish(function(scope)
    if scope.total and is_of_machine then
      m:note("The pressure is the whole machine's, as the program had no cgroup that reports its own.")
    end
  end)
end)
