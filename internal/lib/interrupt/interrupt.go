// Package interrupt ends a command on Ctrl-C or SIGTERM. Parsers, kustomize and
// reads of standard input take no context, so the process exits without waiting
// for them. Only work that must not be cut short has to say so.
package interrupt

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// Err is the error of a command that was interrupted.
var Err = errors.New("interrupted")

var (
	// handler is locked for good by whichever handles the signal: Run, or the command.
	handler sync.Mutex
	// holds has a read lock for each Hold.
	holds sync.RWMutex
	// tempDirs has the folders of TempDir as its keys.
	tempDirs sync.Map
)

// Run returns the command's result, or Err after a signal. The command may then
// still be running, so the caller must exit. A second signal ends the process at once.
func Run(command func(context.Context) error) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	signals, done := make(chan os.Signal, 1), make(chan error, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() { done <- command(ctx) }()
	select {
	case err := <-done:
		return err
	case <-signals:
		signal.Stop(signals)
	}
	if !handler.TryLock() {
		cancel()
		return <-done
	}
	_ = os.Stdout.Close() // From here on, a result may be partial, and must not be printed.
	cancel()
	holds.Lock()
	for dir := range tempDirs.Range {
		_ = os.RemoveAll(dir.(string))
	}
	return Err
}

// TakeOver says that from here on the command watches its context and reports an
// interrupt itself, so Run waits for it. If it is too late for that, TakeOver never returns.
var TakeOver = sync.OnceFunc(handler.Lock)

// Hold makes Run wait until release is called. It is for work that ends promptly with its
// context, such as a child process. If it is too late, the context is already cancelled.
func Hold() (release func()) {
	if !holds.TryRLock() {
		return func() {}
	}
	return holds.RUnlock
}

// TempDir makes a temporary folder that is also removed on an interrupt. Write to it only during a Hold.
func TempDir(ctx context.Context, pattern string) (string, error) {
	defer Hold()()
	if err := ctx.Err(); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", pattern)
	tempDirs.Store(dir, nil)
	return dir, err
}
