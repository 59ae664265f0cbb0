// Package worker runs a function in copies of this program. A goroutine cannot
// be stopped or given a memory limit, and a process can.
package worker

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"time"
)

// Why a call got no answer. Call adds the limit to the first two.
var (
	ErrTime    = errors.New("it takes longer than the limit")
	ErrMemory  = errors.New("it takes more than the limit")
	ErrCrashed = errors.New("its process crashed")
)

// Limits bound one call.
type Limits struct {
	Time time.Duration
	// Memory is in bytes.
	Memory int64
}

// Pool starts processes as they are needed, and uses each for many calls. It is safe for concurrent use.
type Pool[In, Out any] struct {
	name   string
	limits Limits
	slots  chan struct{}
	idle   chan *process
}

// NewPool returns a pool of at most size processes, each of which must call Serve with the same name and types.
func NewPool[In, Out any](name string, size int, limits Limits) *Pool[In, Out] {
	return &Pool[In, Out]{name: name, limits: limits, slots: make(chan struct{}, size), idle: make(chan *process, size)}
}

// Call returns what the served function gives for in.
func (p *Pool[In, Out]) Call(ctx context.Context, in *In) (*Out, error) {
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	select {
	case w := <-p.idle:
		// A used process may have died while idle, or still hold the memory of an earlier call.
		if out, err := p.callOn(ctx, w, in); !errors.Is(err, ErrCrashed) && !errors.Is(err, ErrMemory) {
			return out, err
		}
	default:
	}
	w, err := p.start()
	if err != nil {
		return nil, fmt.Errorf("cannot start a process for %s: %w", p.name, err)
	}
	return p.callOn(ctx, w, in)
}

// callOn leaves the process idle if it answers, and ends it otherwise.
func (p *Pool[In, Out]) callOn(ctx context.Context, w *process, in *In) (*Out, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, p.limits.Time, fmt.Errorf("%w of %s", ErrTime, p.limits.Time))
	defer cancel()
	spare := context.AfterFunc(ctx, w.kill)
	out := new(Out)
	err := w.requests.Encode(in)
	if err == nil {
		err = w.answers.Decode(out)
	}
	if spare() && err == nil {
		p.idle <- w
		return out, nil
	}
	code := w.stop()
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case code == exitMemory:
		return nil, fmt.Errorf("%w of %d MiB of memory", ErrMemory, p.limits.Memory>>20)
	default:
		return nil, ErrCrashed
	}
}

// Close ends the processes. No call may be in flight.
func (p *Pool[In, Out]) Close() {
	for len(p.idle) > 0 {
		(<-p.idle).stop()
	}
}

type process struct {
	cmd      *exec.Cmd
	requests *gob.Encoder
	answers  *gob.Decoder
}

func (p *Pool[In, Out]) start() (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, flag, p.name, strconv.FormatInt(p.limits.Memory, 10))
	// It gets no environment. Its standard error is dropped, since Helm logs values there.
	cmd.Env = []string{}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	answers := bufio.NewReader(stdout)
	w := &process{cmd: cmd, requests: gob.NewEncoder(stdin), answers: gob.NewDecoder(answers)}
	defer time.AfterFunc(time.Minute, w.kill).Stop()
	heard := make([]byte, len(greeting))
	if _, err := io.ReadFull(answers, heard); err != nil || string(heard) != greeting {
		w.stop()
		return nil, fmt.Errorf("%s does not answer to %s", self, flag)
	}
	return w, nil
}

func (w *process) kill() { _ = w.cmd.Process.Kill() }

// stop ends the process, and returns its exit code.
func (w *process) stop() int {
	w.kill()
	_ = w.cmd.Wait()
	return w.cmd.ProcessState.ExitCode()
}
