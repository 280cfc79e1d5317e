-- HotSpot's log up to JDK 8 (-XX:+PrintGC). Its parser is in engine/sources/jvmlog/legacy/.
return require("gcm").source("jvm8-log", { parser = true })
