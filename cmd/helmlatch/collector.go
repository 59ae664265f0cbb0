package main

import (
	"os"
	"runtime/debug"
	"slices"

	"github.com/helmlatch/helmlatch/internal/check"
)

// collectAt allows the heap that percentage of garbage in place of 100, unless GOGC is set.
func collectAt(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

// collectorTuner sets the garbage collector for each stage of a run, and passes the log on.
type collectorTuner struct {
	check.Log
	// headroom is never used. It lets kustomize's garbage pile up by as much again between collections.
	headroom []byte
}

// tuneCollector starts by the kind of input: folders are mostly garbage, and a large file is mostly text.
func tuneCollector(paths []string, log check.Log) check.Log {
	isFolder := func(path string) bool { info, err := os.Stat(path); return err == nil && info.IsDir() }
	if len(paths) == 0 || slices.ContainsFunc(paths, isFolder) {
		return &collectorTuner{Log: log, headroom: make([]byte, 64<<20)}
	}
	collectAt(50)
	return &collectorTuner{Log: log}
}

func (t *collectorTuner) Rendered() {
	t.Log.Rendered()
	if t.headroom == nil {
		// From here on, half of the heap is the text of the files, which costs the collector nothing.
		collectAt(15)
	}
}
