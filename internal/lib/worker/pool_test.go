package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
)

type action int

const (
	echo action = iota
	hang
	crash
	allocate
	chatter
)

type request struct {
	Action action
	Text   string
}

type response struct {
	Text        string
	PID         int
	Environment []string
}

func TestMain(m *testing.M) {
	Serve("test", func(r *request) *response {
		switch r.Action {
		case hang:
			time.Sleep(time.Hour)
		case crash:
			panic("a fault")
		case allocate:
			held := make([]byte, 2*roomy.Memory)
			time.Sleep(time.Hour)
			runtime.KeepAlive(held)
		case chatter:
			fmt.Println("a library's warning")
		}
		return &response{r.Text, os.Getpid(), os.Environ()}
	})
	os.Exit(m.Run())
}

var roomy = Limits{Time: time.Minute, Memory: 64 << 20}

type pool = Pool[request, response]

func newPool(t *testing.T, size int, limits Limits) *pool {
	p := NewPool[request, response]("test", size, limits)
	t.Cleanup(p.Close)
	return p
}

func mustCall(t *testing.T, p *pool, r request) *response {
	t.Helper()
	out, err := p.Call(t.Context(), &r)
	if err != nil || out.Text != r.Text {
		t.Fatalf("got %+v and %v, want %q", out, err, r.Text)
	}
	return out
}

func TestConcurrentCallsShareFewProcesses(t *testing.T) {
	const size = 2
	p := newPool(t, size, roomy)
	var mu sync.Mutex
	processes := map[int]bool{}
	var group sync.WaitGroup
	for i := range 50 {
		group.Go(func() {
			// gob leaves out an empty field, so a value that was used again would keep the last text.
			text := []string{"", fmt.Sprint(i)}[i%2]
			out, err := p.Call(t.Context(), &request{Text: text})
			if err != nil || out.Text != text {
				t.Errorf("got %+v and %v, want %q", out, err, text)
				return
			}
			mu.Lock()
			defer mu.Unlock()
			processes[out.PID] = true
		})
	}
	if group.Wait(); len(processes) > size || processes[os.Getpid()] {
		t.Errorf("the calls ran in %v, and this is %d", processes, os.Getpid())
	}
}

func TestAFailedCallHarmsNoOther(t *testing.T) {
	for name, c := range map[string]struct {
		action action
		time   time.Duration
		want   error
	}{
		"too long":        {hang, 50 * time.Millisecond, ErrTime},
		"too much memory": {allocate, roomy.Time, ErrMemory},
		"a panic":         {crash, roomy.Time, ErrCrashed},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPool(t, 1, roomy)
			for range 2 { // First in a new process, and then in one that has been used.
				p.limits.Time = c.time
				if _, err := p.Call(t.Context(), &request{Action: c.action}); !errors.Is(err, c.want) {
					t.Fatalf("got %v, want %v", err, c.want)
				}
				p.limits = roomy
				mustCall(t, p, request{Text: "next"})
			}
		})
	}
}

func TestACallEndsWithItsContext(t *testing.T) {
	p := newPool(t, 1, roomy)
	cause := errors.New("interrupted")
	ctx, cancel := context.WithTimeoutCause(t.Context(), 100*time.Millisecond, cause)
	defer cancel()
	var group sync.WaitGroup
	for range 2 { // One runs, and one waits for its turn.
		group.Go(func() {
			if _, err := p.Call(ctx, &request{Action: hang}); !errors.Is(err, cause) {
				t.Errorf("got %v", err)
			}
		})
	}
	group.Wait()
	mustCall(t, p, request{Text: "next"})
}

// idleProcess returns the process that the next call will get.
func idleProcess(t *testing.T, p *pool) *process {
	mustCall(t, p, request{})
	w := <-p.idle
	p.idle <- w
	return w
}

func TestACallIsNotBlamedForAProcessThatDiedWhileIdle(t *testing.T) {
	p := newPool(t, 1, roomy)
	idleProcess(t, p).kill()
	mustCall(t, p, request{Text: "next"})
}

func TestWhatTheFunctionPrintsIsNoAnswer(t *testing.T) {
	mustCall(t, newPool(t, 1, roomy), request{chatter, "answer"})
}

func TestAProcessGetsNoEnvironment(t *testing.T) {
	t.Setenv("TOKEN", "secret")
	if got := mustCall(t, newPool(t, 1, roomy), request{}).Environment; slices.Contains(got, "TOKEN=secret") {
		t.Errorf("it has %q", got)
	}
}

func TestCloseEndsTheProcesses(t *testing.T) {
	p := newPool(t, 1, roomy)
	w := idleProcess(t, p)
	if p.Close(); w.cmd.ProcessState == nil {
		t.Error("a process is left")
	}
}
