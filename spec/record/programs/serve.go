// Serves net/http/pprof on a port of the loopback that it prints, and collects every 20 ms.
package main

import (
	"fmt"
	"net"
	"net/http"
	_ "net/http/pprof"
	"runtime"
	"runtime/trace"
	"time"
)

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	go http.Serve(listener, nil)
	fmt.Println("http://" + listener.Addr().String())
	for tracing := false; ; time.Sleep(20 * time.Millisecond) {
		runtime.GC()
		if trace.IsEnabled() != tracing {
			tracing = !tracing
			fmt.Println("tracing", tracing)
		}
	}
}
