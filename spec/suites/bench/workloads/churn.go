// Usage: churn TRACE BYTES. Allocates on four goroutines until its execution trace is that large.
package main

import (
	"log"
	"os"
	"runtime/trace"
	"strconv"
	"time"
)

func churn() {
	live := make([][]byte, 2000)
	for i := 0; ; i++ {
		live[i%len(live)] = make([]byte, 4096)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	size, err := strconv.ParseInt(os.Args[2], 10, 64)
	check(err)
	file, err := os.Create(os.Args[1])
	check(err)
	check(trace.Start(file))
	defer trace.Stop()
	for i := 0; i < 4; i++ {
		go churn()
	}
	for written := int64(0); written < size; time.Sleep(100 * time.Millisecond) {
		info, err := file.Stat()
		check(err)
		written = info.Size()
	}
}
