package chart

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"sync"

	"github.com/helmlatch/helmlatch/internal/chart/apis"
	"github.com/helmlatch/helmlatch/internal/chart/fault"
	"github.com/helmlatch/helmlatch/internal/chart/render"
	"github.com/helmlatch/helmlatch/internal/lib/cachedir"
)

// maxKept bounds the renderings of one request that are kept on disk. It has one for each cluster that answers the chart differently.
const maxKept = 16

// renderings are those of one request, with different APIs.
type renderings struct {
	sync.Mutex
	list []rendering
}

type rendering struct {
	Served   apis.Set
	Response *render.Response
	// passing is set if another run might get another response.
	passing bool
}

// call returns an earlier response, of this run or of another, if the chart cannot tell its APIs from the request's.
// Callers must not change it.
func (r *Renderer) call(ctx context.Context, request render.Request) *render.Response {
	withoutAPIs := request
	withoutAPIs.APIs = apis.Set{}
	text, err := json.Marshal(withoutAPIs)
	if err != nil {
		return r.run(ctx, &request).Response
	}
	key, disk := sha256.Sum256(text), r.options.Cache
	if request.Private {
		disk = nil
	}
	earlier, _ := r.done.Get(key, func() (*renderings, error) {
		kept := &renderings{}
		if !disk.Load(cachedir.Renderings, key, &kept.list) {
			kept.list = nil
		}
		return kept, nil
	})
	earlier.Lock()
	defer earlier.Unlock()
	for _, made := range earlier.list {
		if made.Response.Asked.SameAnswers(made.Served, request.APIs) {
			return made.Response
		}
	}
	made := r.run(ctx, &request)
	if earlier.list = append(earlier.list, made); !made.passing {
		lasting := slices.DeleteFunc(slices.Clone(earlier.list), func(made rendering) bool { return made.passing })
		disk.Save(cachedir.Renderings, key, lasting[max(0, len(lasting)-maxKept):])
	}
	return made.Response
}

// run is the only place where a chart is rendered. A worker reads nothing but the request and the time. One that
// gives no response may be due to this machine, or to an interrupt.
func (r *Renderer) run(ctx context.Context, request *render.Request) rendering {
	r.count.Add(1)
	response, err := r.workers.Call(ctx, request)
	if err != nil {
		response = &render.Response{Fault: fault.New(fault.Limit, "its rendering did not finish: %v", err)}
	}
	return rendering{request.APIs, response, err != nil || response.Asked.Time}
}
