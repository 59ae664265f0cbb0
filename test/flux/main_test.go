//go:build flux

// These tests run Flux's own controllers, from the folder in FLUX_CONTROLLERS. A test starts
// with a repo, commits releases to it and waits for the controllers. newRealRepo has the real
// source-controller, and newRepo a stand-in that has every chart and can hold one back.
package flux_test

import (
	"fmt"
	"os"
	"testing"

	charts "github.com/helmlatch/helmlatch/internal/chart"
	repository "github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// flux is the cluster that the tests share.
var flux struct {
	fixture.Suite
	sources     *sources
	controllers []*controller
}

func TestMain(m *testing.M) {
	charts.ServeWorker()
	repository.ServeWorker()
	os.Exit(flux.Run(func() int {
		var stop func()
		flux.sources, stop = startSources(flux.Admin)
		defer stop()
		for _, name := range []string{"helm-controller", "kustomize-controller"} {
			c, err := startController(flux.Cluster, name, "")
			if err != nil {
				fmt.Fprintln(os.Stderr, err)
				return 1
			}
			defer c.stop()
			flux.controllers = append(flux.controllers, c)
		}
		return m.Run()
	}))
}
