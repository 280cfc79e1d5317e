-- HotSpot's unified log (-Xlog:gc, JDK 9 and later). Its parser is in engine/sources/jvmlog/unified/.
return require("gcm").source("jvm-log", { parser = true })
