// Command helmlatch keeps the dependencies between Flux HelmReleases sound.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// exitCode is the error of a command that has already said what it found. Any
// other error is printed, and means that the command could not run.
type exitCode int

const (
	exitFindings    exitCode = 1 // Or a failed rollout.
	exitCouldNotRun exitCode = 2
	exitTimedOut    exitCode = 3
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// collectSooner allows the heap 40% of garbage in place of 100%, unless GOGC is set.
func collectSooner() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(40)
	}
}

func main() {
	os.Exit(run())
}

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.

	err := newRootCommand().ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	prefix := "helmlatch: "
	for line := range strings.SplitSeq(strings.TrimSpace(err.Error()), "\n") {
		fmt.Fprintln(os.Stderr, prefix+termtext.Clean(line))
		prefix = "  "
	}
	return int(exitCouldNotRun)
}
