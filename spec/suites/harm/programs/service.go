// The service of services.lua, which says what it does. It also serves net/http/pprof on a port of
// the loopback, whose address it writes to the file `url`.
package main

import (
	"fmt"
	"net"
	"net/http"
	_ "net/http/pprof"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

var garbage []byte

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openMarks() *os.File {
	path := os.Getenv("GCM_MARKS")
	if path == "" {
		path = os.DevNull
	}
	return must(os.OpenFile(path, os.O_WRONLY, 0))
}

func collections() uint32 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.NumGC
}

func main() {
	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go http.Serve(listener, nil)
	fmt.Fprintln(must(os.Create("url")), listener.Addr())
	held := make([]byte, 40e6)
	marks := openMarks()
	fmt.Fprintln(os.Stderr, "to standard error")
	fmt.Println("started")
	for hasWorked := false; len(terminated) == 0; time.Sleep(50 * time.Millisecond) {
		runtime.GC()
		must(marks.WriteString("begin\nend\n"))
		if _, err := os.Stat("work"); err == nil && !hasWorked {
			hasWorked = true
			before := collections()
			for n := 0; n < 1e6; n++ {
				garbage = make([]byte, 1000)
				// What is allocated during a collection survives it, so a busy machine would make fewer.
				if n%1000 == 0 {
					time.Sleep(time.Millisecond)
				}
			}
			fmt.Fprintln(must(os.Create("count")), collections()-before)
			marks = openMarks()
			fmt.Println("worked")
		}
	}
	runtime.KeepAlive(held)
	fmt.Println("terminated")
	os.Exit(7)
}
