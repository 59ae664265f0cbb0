package testenv

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
)

// Addrs are the loopback addresses of a replica. They change with each start.
type Addrs struct{ Webhook, Health, Metrics string }

// Replica stands in for a pod.
type Replica struct {
	install *Install
	current atomic.Pointer[process]

	mu  sync.Mutex
	log strings.Builder
}

type process struct {
	cmd    *exec.Cmd
	addrs  Addrs
	exited chan struct{}
	err    error // Valid once exited is closed.
}

// Start starts the replica, unless it is running, and gives it traffic once it is ready.
func (r *Replica) Start(ctx context.Context) error {
	for attempt := 1; !r.Running(); attempt++ {
		logged := len(r.Logs())
		err := r.start(ctx)
		if err == nil {
			break
		}
		r.Kill()
		// Another process can take a port between the choice and the bind.
		if log := r.Logs()[logged:]; attempt == 3 || !strings.Contains(log, "address already in use") {
			return fmt.Errorf("starting a replica: %w\n%s", err, log)
		}
	}
	return nil
}

func (r *Replica) start(ctx context.Context) error {
	addrs, err := freeAddrs()
	if err != nil {
		return err
	}
	args := slices.Concat([]string{"-c", supervised, "sh"}, r.install.command,
		[]string{"--webhook-addr=" + addrs.Webhook, "--health-addr=" + addrs.Health, "--metrics-addr=" + addrs.Metrics})
	// Not tied to ctx: a replica outlives the call that starts it.
	p := &process{cmd: exec.CommandContext(context.WithoutCancel(ctx), "sh", args...), addrs: addrs, exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = logWriter{r}, logWriter{r}
	if err := p.cmd.Start(); err != nil {
		return err
	}
	r.current.Store(p)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		p.err = p.cmd.Wait()
		r.install.balancer.remove(addrs.Webhook)
		close(p.exited)
		cancel(errors.Join(errors.New("it exited"), p.err))
	}()
	if err := Poll(ctx, func() error { return r.Ready(ctx) }); err != nil {
		return err
	}
	r.install.balancer.add(addrs.Webhook)
	return nil
}

// Ready asks the readiness probe once.
func (r *Replica) Ready(ctx context.Context) error {
	_, err := get(ctx, http.DefaultClient, "http://"+r.Addrs().Health+"/readyz")
	return err
}

// Stop does what deleting a pod does: no new connection arrives, the open ones stay, and the
// process gets SIGTERM. It waits for the exit, and returns an error unless that was clean.
func (r *Replica) Stop() error {
	return r.signal(syscall.SIGTERM)
}

// Kill ends the process with no warning.
func (r *Replica) Kill() {
	_ = r.signal(os.Kill) // The error only says that it was killed.
}

func (r *Replica) signal(signal os.Signal) error {
	p := r.current.Load()
	if p == nil {
		return nil
	}
	r.install.balancer.remove(p.addrs.Webhook)
	_ = p.cmd.Process.Signal(signal) // It may have exited already.
	<-p.exited
	return p.err
}

// Running reports whether the process is alive.
func (r *Replica) Running() bool {
	p := r.current.Load()
	if p == nil {
		return false
	}
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Addrs returns the addresses of the last start.
func (r *Replica) Addrs() Addrs { return r.current.Load().addrs }

// PID returns the process ID of the last start.
func (r *Replica) PID() int { return r.current.Load().cmd.Process.Pid }

// Logs returns what the replica has written, over all its starts.
func (r *Replica) Logs() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

type logWriter struct{ replica *Replica }

func (w logWriter) Write(p []byte) (int, error) {
	w.replica.mu.Lock()
	defer w.replica.mu.Unlock()
	return w.replica.log.Write(p)
}

func freeAddrs() (Addrs, error) {
	var addrs Addrs
	for _, addr := range []*string{&addrs.Webhook, &addrs.Health, &addrs.Metrics} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return Addrs{}, err
		}
		defer listener.Close() // Held to the end, so that the three differ.
		*addr = listener.Addr().String()
	}
	return addrs, nil
}
