---@meta
-- Events as handlers see them. lua/gcm/script/uniform.lua declares the same fields to the engine.

---@class gcm.Header
---@field event string the type
---@field time integer when it became known; nil in a log without stamps
---@field pid? integer
---@field tid? integer
---@field cpu? integer
---@field comm? string
---@field stack? gcm.Stack
---@field args table<string, any> the event's own fields

---A raw event, whose fields the trace defines.
---@class gcm.Event: gcm.Header
---@field [string] any

---@class gcm.Span: gcm.Header
---@field start integer nil in a log without stamps
---@field duration integer

---@class gcm.OfRuntime: gcm.Header
---@field runtime string "jvm", "dotnet", "go", "v8" or "cpython"
---@field domain? integer|string the process or V8 isolate that it stops

---@class gcm.Pause: gcm.Span, gcm.OfRuntime
---@field suspension? integer the first part of the pause, spent halting threads
---@field safepoint? integer the wait before the pause
---@field name? string
---@field reason? string
---@field collection? integer
---@field user_time? integer CPU time of the process in user mode during the pause
---@field system_time? integer the same in the kernel
---@field thread_time? integer CPU time of the pausing thread during the pause
---@field series? string the same for runs that follow each other in one log; nil once a run is seen to overlap another

---@class gcm.Collection: gcm.Span, gcm.OfRuntime
---@field number? integer
---@field generation? 0|1|2
---@field name? string
---@field reason? string
---@field type? "blocking"|"background"|"foreground"
---@field compacting? boolean
---@field pause? integer
---@field longest_pause? integer
---@field suspension? integer
---@field final_pause? integer
---@field heap_before? integer
---@field heap_after? integer
---@field promoted? integer
---@field cpu_time? integer
---@field spaces? table<string, {size?: integer, before?: integer, after?: integer}>
---@field trigger? gcm.Trigger `reason`, in words that are the same for every runtime
---@field heap_size? integer the capacity of the heap afterwards; in Go, the goal of this cycle
---@field allocated? integer bytes that the program allocated since the last collection that has this field
---@field metaspace? integer bytes of class metadata in use afterwards
---@field evacuation_failed? boolean there was no room for the objects that survived
---@field live? integer bytes in objects afterwards, where `heap_after` also counts the gaps between them
---@field old_only? boolean it left the young generation alone, so `heap_after` includes young garbage

---"explicit" is the program's own call, "tool" a heap dump or the like, and "large" a large object.
---@alias gcm.Trigger "allocation"|"explicit"|"tool"|"large"|"metaspace"|"periodic"|"other"

---How the collector is set up. Each event has the facts that have just become known.
---@class gcm.Config: gcm.OfRuntime
---@field collector? string such as "G1", "Parallel", "Serial", "CMS", "ZGC" or "Shenandoah"
---@field version? string of the runtime, such as "17.0.15+6" or "1.8.0_292"
---@field heap_limit? integer
---@field metaspace_limit? integer
---@field region_size? integer

---The runtime says that it could not satisfy an allocation.
---@class gcm.OutOfMemory: gcm.OfRuntime
---@field space "heap"|"metaspace"|"other"

---@class gcm.Phase: gcm.Span, gcm.OfRuntime
---@field name string
---@field level integer 0 at the top
---@field concurrent boolean
---@field collection? integer
---@field parent? string the names of the phases around it, joined by " > "
---@field worker? boolean it is one thread's share of a phase that has an event of its own

---@class gcm.Stall: gcm.Span, gcm.OfRuntime
---@field name string
---@field kind? "allocation"|"relocation"|"assist" the thread waited for memory, waited for an object to
---be moved, or did the collector's work

---@class gcm.RuntimeStop: gcm.Span, gcm.OfRuntime
---@field name string the runtime's word for what it did, such as "ThreadDump"
---@field suspension? integer the first part of the stop, in which the threads were being halted

---@class gcm.LockWait: gcm.Span, gcm.OfRuntime
---@field kind string such as "monitor" or "mutex"
---@field class? string of the lock
---@field owner? integer the thread that held it
---@field owner_name? string

---@class gcm.Request: gcm.Span
---@field name string
---@field reader? integer the thread that read it; `tid` is the one that answered
---@field interleaved? boolean that thread kept serving other connections meanwhile
---@field overtaken? boolean that thread read a later request meanwhile
---@field first? boolean it is the first that this thread answered
---@field open? boolean it was still unanswered when the trace ended

---@class gcm.LoopDelay: gcm.Span
---@field ready? integer how many descriptors were ready when the loop came back

---What `m:explain` gives: all the time of one thread, at the end of a chain of wakers, in one state.
---@class gcm.Part
---@field state string a thread state, or the `cause` of a stop
---@field duration integer
---@field tid? integer
---@field pid? integer
---@field local_tid? integer
---@field local_pid? integer
---@field comm? string
---@field start integer of its longest stretch, which the other fields describe too
---@field longest integer
---@field cpu? integer
---@field stack? gcm.Stack
---@field call? string the system call that it waited in
---@field via {tid: integer, pid?: integer, local_tid?: integer, local_pid?: integer, comm?: string}[]

---@class gcm.Alloc: gcm.OfRuntime
---@field bytes integer that the sample stands for
---@field size? integer of the object
---@field kind? string
---@field class? string

---@class gcm.CollectorThread: gcm.OfRuntime
---@field role "pause"|"concurrent"|"both" when the thread works for the collector

---@class gcm.MemoryUsage: gcm.Header
---@field working_set? integer
---@field virtual? integer
---@field heap? integer

---A reading of a cgroup's cpu.stat. Its counts run from the cgroup's creation.
---@class gcm.CgroupCpu: gcm.Header
---@field cgroup string tells the cgroups of a recording apart
---@field periods? integer
---@field throttled_periods? integer
---@field throttled_time? integer
---@field usage? integer
---@field quota? integer CPU time allowed per period; nil without a limit
---@field period? integer
---@field cpus? integer how many the process may use

---@class gcm.Interval: gcm.Span
---@field state "running"|"runnable"|"sleeping"|"io"|"stopped"|"unknown"
---@field preempted_by? integer a tid; 0 is the idle task
---@field waker? integer a tid; 0 is an interrupt
---@field switch? "preempted"|"voluntary" the switch-out that ended this turn or began this wait
---@field open boolean the start or the end of this turn or wait is not in the trace
---@field estimated boolean an edge rests on a CPU sample
---@field thread integer a number for the thread, which unlike its tid is never used again

---Comes before a thread's first interval, and when its name or ids change.
---@class gcm.ThreadName: gcm.Header
---@field tid integer
---@field thread integer
---@field local_pid? integer in a pid namespace: the id that event headers and runtimes use
---@field local_tid? integer

---A row of `m:states`: an interval, cut to the range that was asked for.
---@class gcm.ThreadState
---@field start integer
---@field duration integer
---@field state "running"|"runnable"|"sleeping"|"io"|"stopped"|"unknown"|"idle"
---@field tid integer nil where it is not known who had a CPU, and for the threads past `top`
---@field pid? integer
---@field local_tid? integer
---@field comm? string
---@field cpu? integer that the thread ran on or waited for
---@field switch? "preempted"|"voluntary"
---@field preempted_by? integer
---@field waker? integer
---@field estimated? true
---@field stack? gcm.Stack of a wait, where the thread left the CPU; of a turn, one CPU sample's
---@field call? string the system call that it waited in

---@class gcm.CounterSample: gcm.Header
---@field counter string
---@field period integer
---@field ip? integer

---What limits a count.
---@class gcm.CounterCaveat: gcm.Header
---@field counter? string
---@field missing? string why it could not be counted
---@field share? number of the iteration that it was counted for, if it was scaled up
---@field note? string

---@class gcm.Iteration: gcm.Span
---@field name? string
---@field index? integer
---@field ops? integer
---@field allocated? integer bytes allocated by the marking thread
---@field warmup? boolean
