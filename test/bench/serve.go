//go:build unix

package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/helmlatch/helmlatch/internal/testing/fleet"
)

const (
	// auditInterval is far below the default, so that audits fall into every measurement.
	auditInterval = 5 * time.Second
	memoryLimit   = 120
)

// serve measures a replica at the full size and, for growth, at a tenth of it.
func (b *bench) serve(ctx context.Context) error {
	full, err := b.measureSite(ctx, b.size)
	if err != nil {
		return err
	}
	if b.wants("bump") {
		b.table.compare("version bump, throughput", figure{full.bump.rate, "req/s"}, "allow everything", figure{full.allowAll.rate, "req/s"}, percentOrMore(70))
		b.table.compare("version bump, p50", took(full.bump.p50), "allow everything", took(full.allowAll.p50), reportOnly)
	}
	if b.wants("edge") {
		b.table.compare(fmt.Sprintf("new edge at depth %d, p50", fleet.Depth), took(full.edge), "one GET", took(full.get), within(15))
	}
	if b.wants("ready") {
		b.table.compare("serve, time to ready", took(full.ready), "one full LIST", took(full.list), within(1.5))
	}
	if b.wants("memory") {
		b.table.atMost("serve, peak memory, plain lists", memory(full.plain.peak), memoryLimit)
		b.table.compare("serve, pages of the executable", memory(full.plain.mapped), "that peak", memory(full.plain.peak), reportOnly)
		if work := "serve, peak memory, streaming lists"; full.streaming.peak > 0 {
			b.table.atMost(work, memory(full.streaming.peak), memoryLimit)
		} else {
			b.table.unmeasured(work, "this API server or its etcd cannot stream lists")
		}
	}
	b.peak = full.plain.peak
	for _, n := range full.noisy {
		b.table.atMost("one-edge create, slowest, beside "+n.noise, took(n.slowest), 1000)
		b.table.atMost("serve, peak memory, beside "+n.noise, memory(n.peak), 400)
	}
	if !b.wants("bump") && !b.wants("ready") && !b.wants("memory") {
		return nil
	}

	tenth, err := b.measureSite(ctx, b.tenth())
	if err != nil {
		return err
	}
	if b.wants("bump") {
		b.table.compare("version bump, p50", took(full.bump.p50), fmt.Sprint("at ", b.tenth()), took(tenth.bump.p50), within(1.2))
	}
	if b.wants("ready") {
		b.growth("serve, time to ready", took(full.ready), took(tenth.ready))
	}
	if b.wants("memory") {
		b.growth("serve, peak memory", memory(full.plain.peak), memory(tenth.plain.peak))
	}
	return nil
}

// served holds the figures of one site.
type served struct {
	bump, allowAll         load
	edge, get, ready, list time.Duration
	plain, streaming       footprint
	noisy                  []besideNoise
}

func (b *bench) measureSite(ctx context.Context, size int) (result served, err error) {
	s, err := b.openSite(ctx, fleet.Layered(size))
	if err != nil {
		return result, err
	}
	defer s.close()
	if b.wants("bump") {
		if result.bump, result.allowAll, err = b.bumpVersions(ctx, s); err != nil {
			return result, fmt.Errorf("version bump: %w", err)
		}
	}
	if b.wants("edge") && size == b.size {
		if result.edge, result.get, err = s.addEdges(ctx, 30*b.runs); err != nil {
			return result, fmt.Errorf("new edge: %w", err)
		}
	}
	if b.wants("ready") {
		if result.ready, result.list, err = s.timeToReady(ctx, b.runs); err != nil {
			return result, fmt.Errorf("time to ready: %w", err)
		}
	}
	if b.wants("memory") {
		if err := s.measureMemory(ctx, &result, size == b.size); err != nil {
			return result, err
		}
	}
	if b.wants("noisy") && size == b.size { // Last, since it stores releases of its own.
		result.noisy, err = s.besideNoisyTenants(ctx)
	}
	return result, err
}

func (s *site) measureMemory(ctx context.Context, result *served, alsoStreaming bool) (err error) {
	if result.plain, err = s.peakMemory(ctx, false); err != nil {
		return err
	}
	streams, err := s.streamsLists(ctx)
	if streams && alsoStreaming {
		result.streaming, err = s.peakMemory(ctx, true)
	}
	return err
}

// serveLargeValues shows that memory does not follow the size of values.
func (b *bench) serveLargeValues(ctx context.Context) (err error) {
	const factor = 4
	peakWith := func(factor int) (int64, error) {
		f := fleet.Layered(b.size)
		for _, r := range f {
			r.ValuesSize *= factor
		}
		s, err := b.openSite(ctx, f)
		if err != nil {
			return 0, err
		}
		defer s.close()
		used, err := s.peakMemory(ctx, false)
		return used.peak, err
	}
	if b.peak == 0 {
		if b.peak, err = peakWith(1); err != nil {
			return err
		}
	}
	large, err := peakWith(factor)
	if err != nil {
		return err
	}
	// The margin is for the garbage collector's timing.
	b.table.compare(fmt.Sprintf("serve, peak memory, %dx the values", factor), memory(large), "usual values", memory(b.peak), within(1.15))
	return nil
}

func (s *site) timeToReady(ctx context.Context, runs int) (ready, list time.Duration, err error) {
	log.Print("time to ready")
	var readies, lists []time.Duration
	for range runs {
		if err := s.replica.Stop(); err != nil {
			return 0, 0, err
		}
		start := time.Now()
		if err := s.list(ctx); err != nil {
			return 0, 0, err
		}
		listed := time.Now()
		if err := s.replica.Start(ctx); err != nil {
			return 0, 0, err
		}
		lists, readies = append(lists, listed.Sub(start)), append(readies, time.Since(listed))
	}
	return median(readies), median(lists), nil
}

// peakMemory starts the replica anew, and lets it load the fleet, audit it
// three times and answer reviews meanwhile.
func (s *site) peakMemory(ctx context.Context, streaming bool) (footprint, error) {
	log.Print("peak memory, with streaming lists: ", streaming)
	const clientFeature = "KUBE_FEATURE_WatchListClient"
	if err := os.Setenv(clientFeature, strconv.FormatBool(streaming)); err != nil {
		return footprint{}, err
	}
	defer os.Unsetenv(clientFeature)
	if err := s.replica.Stop(); err != nil {
		return footprint{}, err
	}
	if err := s.replica.Start(ctx); err != nil {
		return footprint{}, err
	}
	reviews, err := s.bumps(ctx)
	if err != nil {
		return footprint{}, err
	}
	webhook, err := s.webhook(ctx)
	if err != nil {
		return footprint{}, err
	}
	for range 3 {
		if err := s.awaitAudit(ctx); err != nil {
			return footprint{}, err
		}
		if _, err := webhook.flood(ctx, reviews); err != nil {
			return footprint{}, err
		}
	}
	return footprintOf(s.replica.PID())
}
