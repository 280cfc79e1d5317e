-- Four jobs on the Flight Recorder file of a real run, each against the views of `jfr` that do it.
local inputs = require "spec.suites.bench.jvm_inputs"

local JOBS = {
  { name = "report", views = { "gc-pauses", "gc", "gc-pause-phases" }, target = 4 },
  { name = "gc", views = { "gc" }, target = 6 },
  { name = "phases", views = { "gc-pause-phases" }, target = 6 },
  { name = "pause", views = { "gc-pauses" }, target = 12 },
}

return function(bench)
  local _, file = inputs.storm()
  for _, job in ipairs(JOBS) do
    bench.compare {
      title = job.name .. " on a JFR file",
      input = file,
      gcm = inputs.job(job.name, file),
      max_rss = 64,
      peers = inputs.jfr_views(job.views, file, job.target),
    }
  end
end
