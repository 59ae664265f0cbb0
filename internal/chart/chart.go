// Package chart turns a release into the objects that it installs, and the findings about its chart. It finds
// the chart and the values, fetches the one, and renders it in a process whose time and memory are bounded.
//
// Renderer.Prepare is the way in, and Cluster is all that it asks of its caller.
package chart

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/helmlatch/helmlatch/internal/chart/apis"
	"github.com/helmlatch/helmlatch/internal/chart/fault"
	"github.com/helmlatch/helmlatch/internal/chart/fetch"
	"github.com/helmlatch/helmlatch/internal/chart/render"
	"github.com/helmlatch/helmlatch/internal/lib/memo"
	"github.com/helmlatch/helmlatch/internal/lib/worker"
)

const (
	// AssumedKubeVersion is the cluster's version unless Options has one.
	AssumedKubeVersion = "1.36.0"
	// oldestKubeMinor is that of the oldest Kubernetes that helmlatch runs on.
	oldestKubeMinor = 30
	maxWorkers      = 8
)

// Options configures a Renderer.
type Options struct {
	Fetch fetch.Options
	// KubeVersion is empty if the cluster's is not known.
	KubeVersion string
	// ProvidedAPIs are groups that the cluster serves from the start.
	ProvidedAPIs []string
	// Limits bound one rendering. The default is a minute and 1 GiB.
	Limits worker.Limits
}

// Renderer serves one run, in which it renders the same input once. It is safe for concurrent use.
type Renderer struct {
	options     Options
	kubeVersion string
	kubeMinor   int
	// bare is what a cluster serves before Flux has applied anything.
	bare    apis.Set
	fetcher *fetch.Fetcher
	workers *worker.Pool[render.Request, render.Response]
	folders memo.Once[place, render.Package]
	// done is keyed by the digest of a request without its APIs.
	done  memo.Once[[sha256.Size]byte, *renderings]
	count atomic.Int64
}

// renderings are those of one request, with different APIs.
type renderings struct {
	sync.Mutex
	served    []apis.Set
	responses []*render.Response
}

// ServeWorker must be called at the start of a program that uses a Renderer. In a worker process it does not return.
func ServeWorker() { worker.Serve("charts", render.Do) }

// New returns a Renderer, which the caller must close.
func New(o Options) (*Renderer, error) {
	version, err := semver.NewVersion(cmp.Or(o.KubeVersion, AssumedKubeVersion))
	if err != nil {
		return nil, fmt.Errorf("the Kubernetes version %q: %w", o.KubeVersion, err)
	}
	fetcher, err := fetch.New(o.Fetch)
	if err != nil {
		return nil, err
	}
	limits := worker.Limits{Time: cmp.Or(o.Limits.Time, time.Minute), Memory: cmp.Or(o.Limits.Memory, 1<<30)}
	return &Renderer{
		options: o, kubeVersion: version.String(), kubeMinor: int(version.Minor()), fetcher: fetcher,
		bare:    apis.Set{Groups: o.ProvidedAPIs}.With(slices.Concat(apis.Builtin(int(version.Minor())), apis.Flux())...),
		workers: worker.NewPool[render.Request, render.Response]("charts", min(runtime.GOMAXPROCS(0), maxWorkers), limits),
	}, nil
}

// Close ends the workers.
func (r *Renderer) Close() { r.workers.Close() }

// BareAPIs returns what a cluster serves before Flux has applied anything.
func (r *Renderer) BareAPIs() apis.Set { return r.bare }

// Renderings returns how many times a chart was rendered.
func (r *Renderer) Renderings() int { return int(r.count.Load()) }

// call returns an earlier response if the chart cannot tell its APIs from the request's. Callers must not change it.
func (r *Renderer) call(ctx context.Context, request render.Request) *render.Response {
	withoutAPIs := request
	withoutAPIs.APIs = apis.Set{}
	text, _ := json.Marshal(withoutAPIs) // Its one raw part was decoded from JSON.
	earlier, _ := r.done.Get(sha256.Sum256(text), func() (*renderings, error) { return &renderings{}, nil })
	earlier.Lock()
	defer earlier.Unlock()
	for i, response := range earlier.responses {
		if response.Asked.SameAnswers(earlier.served[i], request.APIs) {
			return response
		}
	}
	response := r.run(ctx, &request)
	earlier.served, earlier.responses = append(earlier.served, request.APIs), append(earlier.responses, response)
	return response
}

// run is the only place where a chart is rendered. A worker reads nothing but the request, though a template may ask
// for the time or for random text. A worker that gives no response may be due to this machine, or to an interrupt.
func (r *Renderer) run(ctx context.Context, request *render.Request) *render.Response {
	r.count.Add(1)
	response, err := r.workers.Call(ctx, request)
	if err != nil {
		return &render.Response{Fault: fault.New(fault.Limit, "its rendering did not finish: %v", err)}
	}
	return response
}
