---@meta
-- The recorder's C modules. A call that fails returns nil, a message and an errno.

---@class gcm.Signals
---@field next fun(self): string?, boolean its name, and whether the terminal sent it

---@class gcm.Child
---@field release fun(self): true?, string?, integer? lets it execute its command
---@field poll fun(self, wait?: boolean): integer?, integer once it has ended: the status, and the signal or 0
---@field signal fun(self, name: string)

---@alias gcm.Streams {input?: gcm.File, output?: gcm.File, errors?: gcm.File}

---gcm.native.processes
---@class gcm.NativeProcesses
---@field catch fun(...: string): gcm.Signals?, gcm.File blocks signals; the file is readable when one came
---@field fork fun(command: string[], environment: string[], streams: gcm.Streams, signals: gcm.Signals): gcm.Child?, integer
---@field fork_guard fun(lifeline: gcm.File, kept: gcm.File[], work: fun()): gcm.Child?, string a copy that runs `work` once the lifeline's other end is closed
---@field clock_offset fun(pid?: integer): integer? how far its CLOCK_MONOTONIC is ahead of the machine's
---@field signal fun(pid: integer, name: string): true?, string?
---@field cpu_time fun(pid: integer): integer? that all its threads have run, in ns
---@field now fun(clock?: "monotonic"|"unix"|"boot"|"cpu"): integer
---@field environment fun(): string[]
---@field allow_many_files fun()
---@field self fun(): {pid: integer, uid: integer, cpus: integer, page_size: integer, tick: integer}

---@class gcm.SampledEvent
---@field name string
---@field type integer
---@field config integer
---@field period integer
---@field exclude_kernel? boolean
---@field exclude_hv? boolean
---@field cpus? string only these
---@field stacks? boolean
---@field kernel_stacks? boolean stacks without the program's frames
---@field filter? string of a tracepoint, in the kernel's syntax
---@field inherit? boolean
---@field on_exec? boolean starts when the thread executes a program
---@field switches? boolean also reports context switches
---@field tasks? boolean also reports forks, exits and names
---@field mappings? boolean also reports executable mappings

---@class gcm.Rings
---@field enable fun(self, on: boolean)
---@field drain fun(self): string, integer the records, and the most bytes that one ring held
---@field lost fun(self): integer how many records found their ring full; 0 before Linux 6.0
---@field time_running fun(self, index: integer): integer of one event, in ns
---@field close fun(self)

---gcm.native.rings
---@class gcm.NativeRings
---@field open fun(events: gcm.SampledEvent[], tids: integer[], cpus: string?, first_id: integer, pages: integer): gcm.Rings?, integer, integer the errno, and the event refused
---@field attr fun(event: gcm.SampledEvent): string its struct perf_event_attr
