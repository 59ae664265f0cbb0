package worker

import (
	"bufio"
	"encoding/gob"
	"os"
	"os/signal"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"time"
)

const (
	// A program that does not call Serve refuses the flag, where it might ignore a variable and start workers of its own.
	flag     = "--worker"
	greeting = "ready\n"

	exitMemory = 70
)

// Serve returns at once, unless the Pool of this name started this process. Then it answers calls with do, one at a time, and exits.
func Serve[In, Out any](name string, do func(*In) *Out) {
	if len(os.Args) != 4 || os.Args[1] != flag || os.Args[2] != name {
		return
	}
	memory, err := strconv.ParseInt(os.Args[3], 10, 64)
	if err != nil {
		return
	}
	signal.Ignore(os.Interrupt) // The parent gets it too, and would take this process's end for a crash.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(memory / 2) // Garbage must not count against a call.
	go watchMemory(uint64(memory))

	calls := make(chan *In)
	go func() {
		// Reading goes on during a call, so that an endless one ends with a parent that was killed.
		requests := gob.NewDecoder(bufio.NewReader(os.Stdin))
		for {
			in := new(In)
			if requests.Decode(in) != nil {
				os.Exit(0)
			}
			calls <- in
		}
	}()
	answers := gob.NewEncoder(os.Stdout)
	_, err = os.Stdout.WriteString(greeting)
	os.Stdout = os.Stderr // What a library prints must not get into an answer.
	for err == nil {
		err = answers.Encode(do(<-calls))
	}
	os.Exit(1)
}

// watchMemory works on every system, which a resource limit does not.
// It sees a large allocation when that is made, before its pages are filled.
func watchMemory(limit uint64) {
	used := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		if metrics.Read(used); used[0].Value.Uint64()+used[1].Value.Uint64() > limit {
			os.Exit(exitMemory)
		}
	}
}
