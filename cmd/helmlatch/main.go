// Command helmlatch keeps the dependencies between Flux HelmReleases sound.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/helmlatch/helmlatch/internal/chart"
	"github.com/helmlatch/helmlatch/internal/lib/interrupt"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/repo"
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

func main() {
	chart.ServeWorker()
	repo.ServeWorker()
	os.Exit(run())
}

func run() int {
	stdout, stderr := newOutputs()
	root := newRootCommand()
	nameAsPlugin(root, os.Args[0])
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := interrupt.Run(func(ctx context.Context) error { return cmp.Or(root.ExecuteContext(ctx), stdout.Flush()) })
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if errors.Is(err, interrupt.Err) && termtext.IsTerminal(os.Stderr) {
		fmt.Fprint(os.Stderr, "\r\x1b[0m\x1b[K") // Erase a line of progress or a question, and end any colour.
	}
	prefix := "helmlatch: "
	for line := range strings.SplitSeq(strings.TrimSpace(err.Error()), "\n") {
		fmt.Fprintln(stderr, prefix+termtext.Clean(line))
		prefix = "  "
	}
	return int(exitCouldNotRun)
}
