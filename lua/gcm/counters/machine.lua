-- What the running kernel says about its counters, in /sys and /proc.

---@class gcm.Machine
---@field read fun(path: string): string? a file's text without the final newline
---@field list fun(path: string): string[] a directory's names, sorted; none if it cannot be read
---@field encode fun(name: string): gcm.KernelEvent?, string? libpfm4's event, or why it has none
---@field suggest fun(name: string, names: string[]): string a hint at the nearest name
---@field mount? fun(type: string): gcm.File? a mount that only this process sees, for root
---@field private pmus? gcm.Pmu[]
local Machine = {}
Machine.__index = Machine

local DEVICES = "/sys/bus/event_source/devices/"

---@param access table its public fields
---@return gcm.Machine
function Machine.new(access)
  return setmetatable(access, Machine)
end

---@param path string
---@return string?
local function read(path)
  local file <close> = io.open(path)
  local text = file and file:read("a")
  return text and (text:gsub("\n$", ""))
end

---@param path string
---@return string[]
local function list(path)
  local names = require("gcm.native.files").list(path) or {}
  table.sort(names)
  return names
end

---@param name string
---@param names string[]
---@return string
local function suggest(name, names)
  local nearest = require "gcm.native.nearest"(name, names)
  return nearest and ("; the nearest is `%s`"):format(nearest) or ""
end

---The machine that gcm runs on.
---@return gcm.Machine
function Machine.here()
  return Machine.new {
    read = read,
    list = list,
    encode = require("gcm.native.pfm").encode,
    mount = require("gcm.native.files").private_mount,
    suggest = suggest,
  }
end

---@param pmu string
---@param file string
---@return string?
function Machine:pmu_file(pmu, file)
  return (self.read(DEVICES .. pmu .. "/" .. file))
end

---@class gcm.Pmu
---@field name string
---@field type integer
---@field cpus? string where it counts, if not everywhere

---@param name string
---@return gcm.Pmu?
function Machine:pmu(name)
  local number = math.tointeger(tonumber(self:pmu_file(name, "type") or ""))
  return number and { name = name, type = number, cpus = self:pmu_file(name, "cpus") }
end

---The PMUs of the CPU's cores: none in most virtual machines, several in a hybrid CPU.
---@return gcm.Pmu[]
function Machine:core_pmus()
  if self.pmus then
    return self.pmus
  end
  local pmus = {}
  for _, name in ipairs(self.list(DEVICES)) do
    local pmu = self:pmu(name)
    if pmu and (name == "cpu" or name == "cpum_cf" or pmu.cpus and pmu.cpus ~= "") then
      table.insert(pmus, pmu)
    end
  end
  self.pmus = pmus
  return pmus
end

---The id of the tracepoint `system:event`. Without one, says whether tracefs could be read at all.
---@param name string
---@return integer? id
---@return boolean readable
function Machine:tracepoint(name)
  local mount <close> = self.mount and self.mount("tracefs")
  for _, root in ipairs({ "/sys/kernel/tracing", "/sys/kernel/debug/tracing", mount and mount:path() }) do
    if self.read(root .. "/events/header_page") then
      local id = self.read(("%s/events/%s/id"):format(root, (name:gsub(":", "/"))))
      return math.tointeger(tonumber(id or "")), true
    end
  end
  return nil, false
end

---@return string? vendor such as GenuineIntel; nil unless the CPU is an x86
function Machine:vendor()
  return (self.read("/proc/cpuinfo") or ""):match("vendor_id%s*:%s*(%w+)")
end

---@return integer? level nil in a kernel without perf events
function Machine:paranoia()
  return math.tointeger(tonumber(self.read("/proc/sys/kernel/perf_event_paranoid") or ""))
end

---Whether this process has CAP_PERFMON or CAP_SYS_ADMIN.
---@return boolean
function Machine:privileged()
  local capabilities = tonumber((self.read("/proc/self/status") or ""):match("CapEff:%s*(%x+)") or "0", 16)
  return capabilities & (1 << 38 | 1 << 21) ~= 0
end

---@return boolean
function Machine:has_seccomp_filter()
  return (self.read("/proc/self/status") or ""):find("Seccomp:%s*2") ~= nil
end

return Machine
