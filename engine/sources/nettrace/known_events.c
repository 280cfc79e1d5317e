/* Layouts follow the runtime's manifest (ClrEtwAll.man), names follow TraceEvent. Each is the
 * newest version: versions only append, and what a shorter payload lacks is nil.
 *
 * A member is NAME:TYPE, with the types of layout.c; {…} is a struct; aligned{…} one of numbers
 * that the runtime copies with C's padding, which the manifest doesn't show; []TYPE an array whose
 * length is in a member before it, [u16]TYPE one that starts with its length; NAME=PREFIX the sum
 * of the members with that prefix. */
#include "sources/nettrace/known_events.h"

#include <string.h>

#include "base/array.h"

#define CLR " ClrInstanceID:u16 "
#define BULK "Index:u32 Count:u32" CLR "Values:[]"
#define SAMPLED_OBJECT                                                                             \
  "Address:pointer TypeID:pointer ObjectCountForTypeSample:u32 TotalSizeForTypeSample:bytes" CLR
#define IO_THREADS "IOThreadCount:u32 RetiredIOThreads:u32" CLR
#define WORKERS "ActiveWorkerThreadCount:u32 RetiredWorkerThreadCount:u32" CLR
#define OVERLAPPED "NativeOverlapped:pointer Overlapped:pointer"
#define THREAD                                                                                     \
  "ManagedThreadID:id AppDomainID:id Flags:u32 ManagedThreadIndex:u32 OSThreadID:u32" CLR
#define NAMES(role) " " role "Namespace:text " role "Name:text " role "NameSignature:text "
#define INLINING NAMES("MethodBeingCompiled") NAMES("Inliner") NAMES("Inlinee")
#define TAIL_CALL NAMES("MethodBeingCompiled") NAMES("Caller") NAMES("Callee") "TailPrefix:bool "
#define METHOD_NAME " MethodNamespace:text MethodName:text MethodSignature:text "
#define METHOD_CODE                                                                                \
  "MethodID:id ModuleID:id MethodStartAddress:id MethodSize:u32 MethodToken:u32 MethodFlags:u32"
#define METHOD METHOD_CODE CLR "ReJITID:u64"
#define NAMED_METHOD METHOD_CODE METHOD_NAME CLR "ReJITID:u64"
#define IL_MAP                                                                                     \
  "MethodID:id ReJITID:u64 MethodExtent:u8 CountOfMapEntries:u16 ILOffsets:[]i32 "                 \
  "NativeOffsets:[]u32" CLR
#define MODULE_PATHS " ModuleFlags:u32 Reserved1:u32 ModuleILPath:text ModuleNativePath:text" CLR
#define DOMAIN_MODULE "ModuleID:id AssemblyID:id AppDomainID:id" MODULE_PATHS
#define PDB(kind) " " kind "PdbSignature:guid " kind "PdbAge:u32 " kind "PdbBuildPath:text"
#define MODULE "ModuleID:id AssemblyID:id" MODULE_PATHS PDB("Managed") PDB("Native")
#define ASSEMBLY                                                                                   \
  "AssemblyID:id AppDomainID:id BindingID:id AssemblyFlags:u32 "                                   \
  "FullyQualifiedAssemblyName:text" CLR
#define DOMAIN "AppDomainID:id AppDomainFlags:u32 AppDomainName:text AppDomainIndex:u32" CLR
#define VERSION(of)                                                                                \
  " " of "MajorVersion:u16 " of "MinorVersion:u16 " of "BuildNumber:u16 " of "QfeNumber:u16 "
#define STARTUP                                                                                    \
  CLR "Sku:u16" VERSION("Bcl") VERSION("VM") "StartupFlags:u32 StartupMode:u8 CommandLine:text "   \
                                             "ComObjectGuid:guid RuntimeDllPath:text"
#define HANDLER "EntryEIP:id MethodID:id MethodName:text" CLR
#define LOAD_REQUEST                                                                               \
  CLR "AssemblyName:text AssemblyPath:text RequestingAssembly:text AssemblyLoadContext:text "      \
      "RequestingAssemblyLoadContext:text"
#define LOAD_RESULT " ResultAssemblyName:text ResultAssemblyPath:text "
#define CHECKPOINT CLR "Name:text Timestamp:u64"
#define PROCESS "NamespaceId:varuint Name:[u16]utf8 NamespaceName:[u16]utf8"
#define ADDRESSES " StartAddress:varaddress EndAddress:varaddress "

#define EVENT(id, name, layout)                                                                    \
  { id, name, layout, NULL }

static const NetKnownEvent COMMITTED_USAGE =
    EVENT(39, "GC/CommittedUsage",
          "Name:text DataSize:u32 Version:u16 TotalCommittedInUse:bytes "
          "TotalCommittedInGlobalDecommit:bytes TotalCommittedInFree:bytes "
          "TotalCommittedInGlobalFree:bytes TotalBookkeepingCommitted:bytes" CLR);

static const NetKnownEvent RUNTIME[] = {
    EVENT(1, "GC/Start",
          "Count:u32 Depth:u32 Reason:reason Type:collection" CLR "ClientSequenceNumber:u64"),
    EVENT(2, "GC/Stop", "Count:u32 Depth:u32" CLR),
    EVENT(3, "GC/RestartEEStop", CLR),
    EVENT(4, "GC/HeapStats",
          "TotalHeapSize=GenerationSize TotalPromoted=TotalPromotedSize "
          "GenerationSize0:bytes TotalPromotedSize0:bytes "
          "GenerationSize1:bytes TotalPromotedSize1:bytes "
          "GenerationSize2:bytes TotalPromotedSize2:bytes "
          "GenerationSize3:bytes TotalPromotedSize3:bytes "
          "FinalizationPromotedSize:bytes FinalizationPromotedCount:u64 PinnedObjectCount:u32 "
          "SinkBlockCount:u32 GCHandleCount:u32" CLR
          "GenerationSize4:bytes TotalPromotedSize4:bytes"),
    EVENT(5, "GC/CreateSegment", "Address:id Size:bytes Type:u32" CLR),
    EVENT(6, "GC/FreeSegment", "Address:id" CLR),
    EVENT(7, "GC/RestartEEStart", CLR),
    EVENT(8, "GC/SuspendEEStop", CLR),
    EVENT(9, "GC/SuspendEEStart", "Reason:suspension Count:u32" CLR),
    EVENT(10, "GC/AllocationTick",
          "AllocationAmount:u32 AllocationKind:allocation" CLR "AllocationAmount64:bytes "
          "TypeID:pointer TypeName:text HeapIndex:u32 Address:pointer ObjectSize:bytes"),
    EVENT(11, "GC/CreateConcurrentThread", CLR),
    EVENT(12, "GC/TerminateConcurrentThread", CLR),
    EVENT(13, "GC/FinalizersStop", "Count:u32" CLR),
    EVENT(14, "GC/FinalizersStart", CLR),
    EVENT(15, "Type/BulkType",
          "Count:u32" CLR "Values:[]{TypeID:id ModuleID:id TypeNameID:u32 Flags:u32 "
          "CorElementType:u8 TypeName:text TypeParameterCount:u32 TypeParameters:[]id}"),
    EVENT(16, "GC/BulkRootEdge",
          BULK "{RootedNodeAddress:pointer GCRootKind:u8 GCRootFlag:u32 GCRootID:pointer}"),
    EVENT(17, "GC/BulkRootConditionalWeakTableElementEdge",
          BULK "{GCKeyNodeID:pointer GCValueNodeID:pointer GCRootID:pointer}"),
    EVENT(18, "GC/BulkNode", BULK "{Address:pointer Size:bytes TypeID:id EdgeCount:u64}"),
    EVENT(19, "GC/BulkEdge", BULK "{Target:pointer ReferencingFieldID:u32}"),
    EVENT(20, "GC/SampledObjectAllocation", SAMPLED_OBJECT),
    EVENT(21, "GC/BulkSurvivingObjectRanges", BULK "{RangeBase:pointer RangeLength:bytes}"),
    EVENT(22, "GC/BulkMovedObjectRanges",
          BULK "{OldRangeBase:pointer NewRangeBase:pointer RangeLength:bytes}"),
    EVENT(23, "GC/GenerationRange",
          "Generation:u8 RangeStart:pointer RangeUsedLength:bytes RangeReservedLength:bytes" CLR),
    EVENT(25, "GC/MarkStackRoots", "HeapNum:u32" CLR),
    EVENT(26, "GC/MarkFinalizeQueueRoots", "HeapNum:u32" CLR),
    EVENT(27, "GC/MarkHandles", "HeapNum:u32" CLR),
    EVENT(28, "GC/MarkCards", "HeapNum:u32" CLR),
    EVENT(29, "GC/FinalizeObject", "TypeID:pointer ObjectID:pointer" CLR),
    EVENT(30, "GC/SetGCHandle",
          "HandleID:pointer ObjectID:pointer Kind:u32 Generation:u32 AppDomainID:id" CLR),
    EVENT(31, "GC/DestoryGCHandle", "HandleID:pointer" CLR), /* so spelt by TraceEvent */
    EVENT(32, "GC/SampledObjectAllocation", SAMPLED_OBJECT),
    EVENT(33, "GC/PinObjectAtGCTime",
          "HandleID:pointer ObjectID:pointer ObjectSize:bytes TypeName:text" CLR),
    EVENT(35, "GC/Triggered", "Reason:reason" CLR),
    EVENT(36, "GC/BulkRootCCW",
          "Count:u32" CLR "Values:[]{GCRootID:id ObjectID:id TypeID:id IUnknown:id RefCount:u32 "
          "PeggedRefCount:u32 Flags:u32}"),
    EVENT(37, "GC/BulkRCW",
          "Count:u32" CLR
          "Values:[]{ObjectID:id TypeID:id IUnknown:id VTable:id RefCount:u32 Flags:u32}"),
    EVENT(38, "GC/BulkRootStaticVar",
          "Count:u32 AppDomainID:id" CLR
          "Values:[]{GCRootID:id ObjectID:id TypeID:id Flags:u32 FieldName:text}"),
    {39, "GC/DynamicTraceEvent", "Name:text DataSize:u32 Data:[]u8" CLR, &COMMITTED_USAGE},
    EVENT(44, "IOThreadCreation/Start", IO_THREADS),
    EVENT(45, "IOThreadCreation/Stop", IO_THREADS),
    EVENT(46, "IOThreadRetirement/Start", IO_THREADS),
    EVENT(47, "IOThreadRetirement/Stop", IO_THREADS),
    EVENT(50, "ThreadPoolWorkerThread/Start", WORKERS),
    EVENT(51, "ThreadPoolWorkerThread/Stop", WORKERS),
    EVENT(52, "ThreadPoolWorkerThreadRetirement/Start", WORKERS),
    EVENT(53, "ThreadPoolWorkerThreadRetirement/Stop", WORKERS),
    EVENT(54, "ThreadPoolWorkerThreadAdjustment/Sample", "Throughput:f64" CLR),
    EVENT(55, "ThreadPoolWorkerThreadAdjustment/Adjustment",
          "AverageThroughput:f64 NewWorkerThreadCount:u32 Reason:u32" CLR),
    EVENT(56, "ThreadPoolWorkerThreadAdjustment/Stats",
          "Duration:f64 Throughput:f64 ThreadWave:f64 ThroughputWave:f64 "
          "ThroughputErrorEstimate:f64 AverageThroughputErrorEstimate:f64 ThroughputRatio:f64 "
          "Confidence:f64 NewControlSetting:f64 NewThreadWaveMagnitude:u16" CLR),
    EVENT(57, "ThreadPoolWorkerThread/Wait", WORKERS),
    EVENT(58, "YieldProcessorMeasurement", CLR "NsPerYield:f64 EstablishedNsPerYield:f64"),
    EVENT(59, "ThreadPoolMinMaxThreads",
          "MinWorkerThreads:u16 MaxWorkerThreads:u16 MinIOCompletionThreads:u16 "
          "MaxIOCompletionThreads:u16" CLR),
    EVENT(60, "ThreadPoolWorkingThreadCount/Start", "Count:u32" CLR),
    EVENT(61, "ThreadPool/Enqueue", "WorkID:pointer" CLR),
    EVENT(62, "ThreadPool/Dequeue", "WorkID:pointer" CLR),
    EVENT(63, "ThreadPool/IOEnqueue", OVERLAPPED " MultiDequeues:bool" CLR),
    EVENT(64, "ThreadPool/IODequeue", OVERLAPPED CLR),
    EVENT(65, "ThreadPool/IOPack", OVERLAPPED CLR),
    EVENT(70, "Thread/Creating", "ID:pointer" CLR),
    EVENT(71, "Thread/Running", "ID:pointer" CLR),
    EVENT(72, "Method/MethodDetails",
          "MethodID:id TypeID:id MethodToken:u32 TypeParameterCount:u32 LoaderModuleID:id "
          "TypeParameters:[]id"),
    EVENT(73, "TypeLoad/Start", "TypeLoadStartID:u32" CLR),
    EVENT(74, "TypeLoad/Stop", "TypeLoadStartID:u32" CLR "LoadLevel:u16 TypeID:id TypeName:text"),
    EVENT(80, "Exception/Start",
          "ExceptionType:text ExceptionMessage:text ExceptionEIP:pointer ExceptionHRESULT:u32 "
          "ExceptionFlags:u16" CLR),
    EVENT(81, "Contention/Start",
          "ContentionFlags:u8" CLR
          "LockID:pointer AssociatedObjectID:pointer LockOwnerThreadID:u64"),
    EVENT(83, "AppDomainResourceManagement/MemAllocated", "AppDomainID:id Allocated:bytes" CLR),
    EVENT(84, "AppDomainResourceManagement/MemSurvived",
          "AppDomainID:id Survived:bytes ProcessSurvived:bytes" CLR),
    EVENT(85, "AppDomainResourceManagement/ThreadCreated", THREAD),
    EVENT(86, "AppDomainResourceManagement/ThreadTerminated",
          "ManagedThreadID:id AppDomainID:id" CLR),
    EVENT(87, "AppDomainResourceManagement/DomainEnter", "ManagedThreadID:id AppDomainID:id" CLR),
    EVENT(88, "ILStub/StubGenerated",
          CLR "ModuleID:id StubMethodID:id StubFlags:u32 ManagedInteropMethodToken:u32 "
              "ManagedInteropMethodNamespace:text ManagedInteropMethodName:text "
              "ManagedInteropMethodSignature:text NativeMethodSignature:text "
              "StubMethodSignature:text StubMethodILCode:text"),
    EVENT(89, "ILStub/StubCacheHit",
          CLR "ModuleID:id StubMethodID:id ManagedInteropMethodToken:u32 "
              "ManagedInteropMethodNamespace:text ManagedInteropMethodName:text "
              "ManagedInteropMethodSignature:text"),
    EVENT(90, "Contention/LockCreated", "LockID:pointer AssociatedObjectID:pointer" CLR),
    EVENT(91, "Contention/Stop", "ContentionFlags:u8" CLR "DurationNs:f64"),
    EVENT(141, "Method/Load", METHOD),
    EVENT(142, "Method/Unload", METHOD),
    EVENT(143, "Method/LoadVerbose", NAMED_METHOD),
    EVENT(144, "Method/UnloadVerbose", NAMED_METHOD),
    EVENT(145, "Method/JittingStarted",
          "MethodID:id ModuleID:id MethodToken:u32 MethodILSize:u32" METHOD_NAME CLR),
    EVENT(146, "Method/MemoryAllocatedForJitCode",
          "MethodID:id ModuleID:id JitHotCodeRequestSize:bytes JitRODataRequestSize:bytes "
          "AllocatedSizeForJitCode:bytes JitAllocFlag:u32" CLR),
    EVENT(151, "Loader/DomainModuleLoad", DOMAIN_MODULE),
    EVENT(152, "Loader/ModuleLoad", MODULE),
    EVENT(153, "Loader/ModuleUnload", MODULE),
    EVENT(154, "Loader/AssemblyLoad", ASSEMBLY),
    EVENT(155, "Loader/AssemblyUnload", ASSEMBLY),
    EVENT(156, "Loader/AppDomainLoad", DOMAIN),
    EVENT(157, "Loader/AppDomainUnload", DOMAIN),
    EVENT(159, "Method/R2RGetEntryPoint", "MethodID:id" METHOD_NAME "EntryPoint:id" CLR),
    EVENT(160, "Method/R2RGetEntryPointStart", "MethodID:id" CLR),
    EVENT(185, "Method/InliningSucceeded", INLINING CLR),
    EVENT(187, "Runtime/Start", STARTUP),
    EVENT(188, "Method/TailCallSucceeded", TAIL_CALL "TailCallType:u32" CLR),
    EVENT(190, "Method/ILToNativeMap", IL_MAP),
    EVENT(191, "Method/TailCallFailed", TAIL_CALL "FailReason:text" CLR),
    EVENT(192, "Method/InliningFailed", INLINING "FailAlways:bool FailReason:text" CLR),
    EVENT(200, NULL, "BytesAllocated:bytes" CLR),
    EVENT(201, NULL, "BytesFreed:bytes" CLR),
    EVENT(202, "GC/MarkWithType", "HeapNum:u32" CLR "Type:root Promoted:bytes"),
    EVENT(203, "GC/Join", "Heap:u32 JoinTime:u32 JoinType:u32" CLR "ID:i32"),
    EVENT(204, "GC/PerHeapHistory",
          CLR
          "FreeListAllocated:size FreeListRejected:size EndOfSegAllocated:size "
          "CondemnedAllocated:size PinnedAllocated:size PinnedAllocatedAdvance:size "
          "RunningFreeListEfficiency:u32 CondemnReasons0:u32 CondemnReasons1:u32 "
          "CompactMechanisms:u32 ExpandMechanisms:u32 HeapIndex:u32 ExtraGen0Commit:size Count:u32 "
          "GenData:[]{SizeBefore:size FreeListSpaceBefore:size FreeObjSpaceBefore:size "
          "SizeAfter:size FreeListSpaceAfter:size FreeObjSpaceAfter:size In:size "
          "PinnedSurv:size NonePinnedSurv:size Budget:size}"),
    EVENT(205, "GC/GlobalHeapHistory",
          "FinalYoungestDesired:bytes NumHeaps:i32 CondemnedGeneration:u32 Gen0ReductionCount:u32 "
          "Reason:reason GlobalMechanisms:u32" CLR "PauseMode:u32 MemoryPressure:u32 "
          "CondemnReasons0:u32 CondemnReasons1:u32 Count:u32 Times:[]u32"),
    EVENT(206, "GC/GenAwareBegin", "Count:u32" CLR),
    EVENT(207, "GC/GenAwareEnd", "Count:u32" CLR),
    EVENT(208, "GC/LOHCompact",
          CLR
          "Count:u16 Info:[]aligned{TimePlan:u32 TimeCompact:u32 TimeRelocate:u32 TotalRefs:size "
          "ZeroRefs:size}"),
    EVENT(209, "GC/FitBucketInfo",
          CLR "BucketKind:u16 TotalSize:bytes Count:u16 "
              "Buckets:[]aligned{Index:u16 Count:u32 Size:size}"),
    EVENT(250, "ExceptionCatch/Start", HANDLER),
    EVENT(251, "ExceptionCatch/Stop", ""),
    EVENT(252, "ExceptionFinally/Start", HANDLER),
    EVENT(253, "ExceptionFinally/Stop", ""),
    EVENT(254, "ExceptionFilter/Start", HANDLER),
    EVENT(255, "ExceptionFilter/Stop", ""),
    EVENT(256, "Exception/Stop", ""),
    EVENT(280, "TieredCompilation/Settings", CLR "Flags:u32"),
    EVENT(281, "TieredCompilation/Pause", CLR),
    EVENT(282, "TieredCompilation/Resume", CLR "NewMethodCount:u32"),
    EVENT(283, "TieredCompilation/BackgroundJitStart", CLR "PendingMethodCount:u32"),
    EVENT(284, "TieredCompilation/BackgroundJitStop",
          CLR "PendingMethodCount:u32 JittedMethodCount:u32"),
    EVENT(290, "AssemblyLoader/Start", LOAD_REQUEST),
    EVENT(291, "AssemblyLoader/Stop", LOAD_REQUEST " Success:bool" LOAD_RESULT "Cached:bool"),
    EVENT(292, "AssemblyLoader/ResolutionAttempted",
          CLR "AssemblyName:text Stage:u16 AssemblyLoadContext:text Result:u16" LOAD_RESULT
              "ErrorMessage:text"),
    EVENT(293, "AssemblyLoader/AssemblyLoadContextResolvingHandlerInvoked",
          CLR "AssemblyName:text HandlerName:text AssemblyLoadContext:text" LOAD_RESULT),
    EVENT(294, "AssemblyLoader/AppDomainAssemblyResolveHandlerInvoked",
          CLR "AssemblyName:text HandlerName:text" LOAD_RESULT),
    EVENT(295, "AssemblyLoader/AssemblyLoadFromResolveHandlerInvoked",
          CLR "AssemblyName:text IsTrackedLoad:bool RequestingAssemblyPath:text "
              "ComputedRequestedAssemblyPath:text"),
    EVENT(296, "AssemblyLoader/KnownPathProbed", CLR "FilePath:text Source:u16 Result:i32"),
    EVENT(300, "ExecutionCheckpoint/ExecutionCheckpoint", CHECKPOINT),
    EVENT(301, "WaitHandleWait/Start", "WaitSource:u8 AssociatedObjectID:pointer" CLR),
    EVENT(302, "WaitHandleWait/Stop", CLR),
    EVENT(303, "AllocationSampling",
          "AllocationKind:allocation" CLR "TypeID:pointer TypeName:text Address:pointer "
          "ObjectSize:bytes SampledByteOffset:u64"),
};

static const NetKnownEvent RUNDOWN[] = {
    EVENT(10, "GC/SettingsRundown",
          "HardLimit:bytes LOHThreshold:bytes PhysicalMemoryConfig:bytes Gen0MinBudgetConfig:bytes "
          "Gen0MaxBudgetConfig:bytes HighMemPercentConfig:u32 BitSettings:u32" CLR),
    EVENT(141, "Method/DCStart", METHOD),
    EVENT(142, "Method/DCStop", METHOD),
    EVENT(143, "Method/DCStartVerbose", NAMED_METHOD),
    EVENT(144, "Method/DCStopVerbose", NAMED_METHOD),
    EVENT(145, "Method/DCStartComplete", CLR),
    EVENT(146, "Method/DCStopComplete", CLR),
    EVENT(147, "Method/DCStartInit", CLR),
    EVENT(148, "Method/DCStopInit", CLR),
    EVENT(149, "Method/ILToNativeMapDCStart", IL_MAP),
    EVENT(150, "Method/ILToNativeMapDCStop", IL_MAP),
    EVENT(151, "Loader/DomainModuleDCStart", DOMAIN_MODULE),
    EVENT(152, "Loader/DomainModuleDCStop", DOMAIN_MODULE),
    EVENT(153, "Loader/ModuleDCStart", MODULE),
    EVENT(154, "Loader/ModuleDCStop", MODULE),
    EVENT(155, "Loader/AssemblyDCStart", ASSEMBLY),
    EVENT(156, "Loader/AssemblyDCStop", ASSEMBLY),
    EVENT(157, "Loader/AppDomainDCStart", DOMAIN),
    EVENT(158, "Loader/AppDomainDCStop", DOMAIN),
    EVENT(159, "Loader/ThreadDCStop", THREAD),
    EVENT(187, "Runtime/Start", STARTUP),
    EVENT(280, "TieredCompilationRundown/SettingsDCStart", CLR "Flags:u32"),
    EVENT(300, "ExecutionCheckpointRundown/ExecutionCheckpointDCEnd", CHECKPOINT),
};

static const NetKnownEvent PRIVATE[] = {
    EVENT(199, "GC/PinPlugAtGCTime", "PlugStart:pointer PlugEnd:pointer GapBeforeSize:size" CLR),
};

static const NetKnownEvent SAMPLE_PROFILER[] = {
    EVENT(0, "Thread/Sample", "Type:u32"),
};

/* Their metadata gives each string as a single code unit. */
static const NetKnownEvent UNIVERSAL_SYSTEM[] = {
    EVENT(0, NULL, PROCESS),
    EVENT(1, NULL, PROCESS),
    EVENT(3, NULL,
          "Id:varuint" ADDRESSES "FileOffset:varuint FileName:[u16]utf8 MetadataId:varuint"),
    EVENT(4, NULL, "Id:varuint MappingId:varuint" ADDRESSES "Name:[u16]utf8"),
    EVENT(5, NULL, "Id:varuint SymbolMetadata:[u16]utf8 VersionMetadata:[u16]utf8"),
};

static const struct {
  const char *name;
  const NetKnownEvent *events;
  size_t count;
} PROVIDERS[] = {
    {NET_RUNTIME, RUNTIME, COUNT_OF(RUNTIME)},
    {NET_RUNDOWN, RUNDOWN, COUNT_OF(RUNDOWN)},
    {NET_RUNTIME "Private", PRIVATE, COUNT_OF(PRIVATE)},
    {"Microsoft-DotNETCore-SampleProfiler", SAMPLE_PROFILER, COUNT_OF(SAMPLE_PROFILER)},
    {NET_SYSTEM, UNIVERSAL_SYSTEM, COUNT_OF(UNIVERSAL_SYSTEM)},
};

const NetKnownEvent *nettrace_known_event(const char *provider, uint32_t id) {
  for (size_t i = 0; i < COUNT_OF(PROVIDERS); i++)
    if (strcmp(provider, PROVIDERS[i].name) == 0)
      for (size_t at = 0; at < PROVIDERS[i].count; at++)
        if (PROVIDERS[i].events[at].id == id)
          return &PROVIDERS[i].events[at];
  return NULL;
}

const char *nettrace_fallback_layout(const char *provider, const char *name) {
  if (strcmp(provider, "Microsoft-Diagnostics-DiagnosticSource") == 0 &&
      (strcmp(name, "Event") == 0 || strstr(name, "Activity")))
    return "SourceName:text EventName:text Arguments:[u16]{Key:text Value:text}";
  return "Data:[*]u8";
}
