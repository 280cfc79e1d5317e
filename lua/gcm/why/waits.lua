-- What a thread waited for in the kernel, read from its stack when it left the CPU.
local waits = {}

---@class gcm.why.KernelWait
---@field object? string what it waited for, such as "the disk"
---@field call? string the system call, or else the kernel function

-- Kernel functions that tell what a wait is for. The one nearest to the switch decides.
local OBJECTS = {
  { "^io_schedule", "the disk" },
  { "^bit_wait_io", "the disk" },
  { "^wait_for_completion_io", "the disk" },
  { "^submit_bio_wait", "the disk" },
  { "^blk_", "the disk" },
  { "^folio_wait_", "the disk" },
  { "^wait_on_page_", "the disk" },
  { "^balance_dirty_pages", "the disk" },
  { "^_*jbd2_", "the disk" },
  { "^wait_transaction_locked", "the disk" },
  { "^xlog_", "the disk" },
  { "^xfs_log_force", "the disk" },
  { "^btrfs_", "the disk" },
  { "^wb_wait_for_completion", "the disk" },
  { "^rpc_wait_bit", "a network file system" },
  { "^request_wait_answer", "a FUSE file system" },
  { "^rwsem_down_", "a lock in the kernel" },
  { "^_*mutex_lock", "a lock in the kernel" },
  { "^rt_mutex_", "a lock in the kernel" },
  { "^percpu_rwsem_wait", "a lock in the kernel" },
  { "^_*vma_start_write", "a lock on its memory map" },
  { "^mem_cgroup_handle_over_high", "memory, since its cgroup is over memory.high" },
  { "^reclaim_throttle", "free memory" },
}

-- A semaphore that these take is the process's mmap_lock.
local MAPPING_CALLS =
  { mmap = true, munmap = true, mprotect = true, mremap = true, brk = true, madvise = true }
local SYNCING_CALLS = { fsync = "the disk", fdatasync = "the disk" }
local FAULT = "a page fault"

---@param frame string
---@return string?
local function object_of(frame)
  for _, entry in ipairs(OBJECTS) do
    if frame:find(entry[1]) then
      return entry[2]
    end
  end
  return nil
end

---@param frame string
---@return string?
local function call_of(frame)
  local call = frame:match("^__%w+_sys_([%w_]+)") or frame:match("^ksys_([%w_]+)")
  if call then
    return (call:gsub("_pgoff$", ""))
  end
  return (frame == "do_user_addr_fault" or frame == "do_page_fault") and FAULT or nil
end

---@param frame string
---@return boolean
local function is_scheduler(frame)
  return frame:find("schedule") ~= nil or frame:find("^perf_") ~= nil or frame:find("^_*trace") ~= nil
end

---@param frames string[] leaf first
---@return integer index of the first that is not the scheduler's own
function waits.first_of_note(frames)
  local index = 1
  while frames[index + 1] and frames[index]:find("^_*schedule$") do
    index = index + 1
  end
  return index
end

---@param frames string[] leaf first
---@return integer index of the first after the kernel's; past the end if there is none
function waits.first_of_program(frames)
  for index = #frames, 1, -1 do
    local frame = frames[index]
    if
      frame:find("^entry_SYSCALL")
      or frame:find("^asm_")
      or frame:find("^el0t?_")
      or frame:find("^%[kernel")
    then
      return index + 1
    end
  end
  return (frames[1] and is_scheduler(frames[1]) or not frames[2]) and #frames + 1 or 1
end

---@param frames string[] leaf first
---@param known_call? string as the system calls' own events tell
---@return gcm.why.KernelWait
function waits.describe(frames, known_call)
  local object, first
  for _, frame in ipairs(frames) do
    local call = call_of(frame)
    if call then
      if object == "a lock in the kernel" and (MAPPING_CALLS[call] or call == FAULT) then
        object = "the lock on its memory map (mmap_lock)"
      end
      return { object = object, call = call }
    end
    object = object or object_of(frame)
    if not first and not is_scheduler(frame) and not frame:find("0x%x+$") then
      first = frame
    end
  end
  return { object = object or SYNCING_CALLS[known_call], call = known_call or first }
end

---"waiting for the disk in fsync", or as much of that as is known.
---@param wait gcm.why.KernelWait
---@return string
function waits.phrase(wait)
  local phrase = wait.object and "waiting for " .. wait.object or "in an uninterruptible wait"
  if wait.call then
    return phrase .. " in " .. wait.call
  end
  return wait.object and phrase or phrase .. ", as for a disk or a lock in the kernel"
end

return waits
