//go:build unix

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/test/fixture"
)

const (
	noiseDuration = 8 * time.Second
	// bulk stands for a megabyte until the body is JSON. The clients share their
	// cores with the replica, and would spend them on converting YAML.
	bulk = "BULK"
)

// A noise is what a tenant's clients write over and over.
type noise struct {
	name                string
	namespaces, clients int
	// fails is true of a creation that is admitted and then fails, as its name is taken. The others are dry runs.
	fails   bool
	release func(attempt int) fixture.Release
}

var noises = []noise{
	{"dry runs with a readyExpr that is slow to compile", 1, 10, false, func(attempt int) fixture.Release {
		expression := fmt.Sprintf("[%d]%s.size()>0", attempt, strings.Repeat(".map(x,{x:x})", attempt%27))
		return fixture.Release{Spec: []string{fmt.Sprintf("dependsOn: [{name: taken, readyExpr: %q}]", expression)}}
	}},
	{"dry runs with a 1 MB patch", 1, 10, false, func(attempt int) fixture.Release {
		return fixture.Release{Patch: fixture.AddData(fmt.Sprintf("[%s%d]", bulk, attempt))}
	}},
	{"dry runs with 512 missing dependencies", 1, 16, false, func(attempt int) fixture.Release {
		return fixture.Release{Needs: missing(attempt, 512, 10)}
	}},
	{"failing creates from six namespaces", 6, 24, true, func(attempt int) fixture.Release {
		return fixture.Release{Needs: missing(attempt, 50, 230)}
	}},
}

func missing(attempt, count, length int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprintf("%s-%d-%d", strings.Repeat("x", length), attempt, i))
	}
	return names
}

// besideNoise is how a replica served a quiet tenant meanwhile.
type besideNoise struct {
	noise   string
	slowest time.Duration
	peak    int64
}

func (s *site) besideNoisyTenants(ctx context.Context) (results []besideNoise, err error) {
	for i, n := range noises {
		log.Print("a noisy tenant: ", n.name)
		// A new process has no peak yet.
		if err := errors.Join(s.replica.Stop(), s.replica.Start(ctx)); err != nil {
			return nil, err
		}
		slowest, err := s.createBeside(ctx, n, fmt.Sprint("noise-", i))
		if err != nil {
			return nil, fmt.Errorf("beside %s: %w", n.name, err)
		}
		used, err := footprintOf(s.replica.PID())
		if err != nil {
			return nil, err
		}
		results = append(results, besideNoise{n.name, slowest, used.peak})
	}
	return results, nil
}

// createBeside returns the longest time that the API server took to create a
// release with one dependency, while other namespaces made a noise.
func (s *site) createBeside(ctx context.Context, n noise, prefix string) (slowest time.Duration, err error) {
	namespace := func(i int) string { return fmt.Sprint(prefix, "-", i) }
	for i := range n.namespaces + 1 {
		if err := errors.Join(s.cluster.EnsureNamespaces(ctx, namespace(i)), s.create(ctx, namespace(i), fixture.Release{Name: "taken"}, false)); err != nil {
			return 0, err
		}
	}
	var noisy sync.WaitGroup
	defer noisy.Wait()
	noisyCtx, stop := context.WithCancel(ctx)
	defer stop()
	for client := range n.clients {
		noisy.Go(func() {
			for attempt := client; noisyCtx.Err() == nil; attempt += n.clients {
				r := n.release(attempt)
				r.Name = "new"
				if n.fails {
					r.Name = "taken"
				}
				_ = s.create(noisyCtx, namespace(1+client%n.namespaces), r, !n.fails) // Any answer will do.
			}
		})
	}
	for i, began := 0, time.Now(); time.Since(began) < noiseDuration; i++ {
		time.Sleep(200 * time.Millisecond)
		start := time.Now()
		if err := s.create(ctx, namespace(0), fixture.Release{Name: fmt.Sprint("web-", i), Needs: []string{"taken"}}, false); err != nil {
			return 0, err
		}
		slowest = max(slowest, time.Since(start))
	}
	return slowest, nil
}

// create writes as Helm does, so that a missing dependency is admitted and costs the most.
func (s *site) create(ctx context.Context, namespace string, r fixture.Release, dryRun bool) error {
	body, err := yaml.YAMLToJSON([]byte(fixture.Manifests(namespace, r)))
	if err != nil {
		return err
	}
	if bytes.Contains(body, []byte(bulk)) {
		body = bytes.Replace(body, []byte(bulk), bytes.Repeat([]byte("1,"), 500_000), 1)
	}
	request := s.api.Post().AbsPath(releasesAPI, "namespaces", namespace, "helmreleases").
		SetHeader("Content-Type", "application/json").Param("fieldManager", "helm").WarningHandler(rest.NoWarnings{}).Body(body)
	if dryRun {
		request.Param("dryRun", "All")
	}
	return request.Do(ctx).Error()
}
