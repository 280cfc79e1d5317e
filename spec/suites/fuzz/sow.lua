-- Writes the seeds of a target into a directory: sow.lua TARGET DIRECTORY.
local seeds = require "spec.suites.fuzz.seeds"
local shell = require "spec.support.shell"

local target, directory = ...
for i, input in ipairs(assert(seeds[target], "spec/suites/fuzz/seeds.lua has no such target")()) do
  shell.write(("%s/seed-%d"):format(directory, i), input)
end
