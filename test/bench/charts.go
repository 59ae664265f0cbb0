//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/testing/charttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

const chartedRelease = `---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: %[1]s, namespace: apps}
spec: {interval: 1h, url: "%[2]s/%[1]s", ref: {tag: 1.0.0}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: %[1]s, namespace: apps}
spec:
  interval: 1h
  chartRef: {kind: OCIRepository, name: %[1]s}
  values: {replicaCount: 2, ingress: {enabled: true}, autoscaling: {enabled: true}}
`

const chartedPatch = `  postRenderers:
    - kustomize: {patches: [{target: {kind: Deployment}, patch: "- {op: add, path: /spec/paused, value: true}"}]}
`

const chartedReleases = 100

// starterChart returns helm, and the names and texts of the files that helm create writes, less Chart.yaml.
func (b *bench) starterChart(ctx context.Context) (helm string, files []string, err error) {
	if helm, err = testenv.Helm(ctx); err != nil {
		return "", nil, err
	}
	starter := filepath.Join(b.dir, "starter")
	if err := testenv.Run(command(ctx, helm, "create", starter)).Err(); err != nil {
		return "", nil, err
	}
	err = fs.WalkDir(os.DirFS(starter), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == "Chart.yaml" {
			return err
		}
		text, err := os.ReadFile(filepath.Join(starter, name))
		files = append(files, name, string(text))
		return err
	})
	return helm, files, err
}

// checkCharts gives each release a chart of its own, as helm create writes it, and every fifth a patch.
func (b *bench) checkCharts(ctx context.Context) error {
	log.Print("check --charts")
	helm, files, err := b.starterChart(ctx)
	if err != nil {
		return err
	}
	server := charttest.Start()
	defer server.Close()
	var manifests strings.Builder
	each := []string{"sh", "-ec", `helm=$1; shift; for chart; do "$helm" template app "$chart" --set replicaCount=2,ingress.enabled=true,autoscaling.enabled=true; done`, "sh", helm}
	for i := range chartedReleases {
		c := charttest.New(fmt.Sprint("app-", i), "1.0.0", files...)
		server.Publish(c)
		archive, err := b.write(filepath.Join("archives", c.Name+".tgz"), c.Archive())
		if err != nil {
			return err
		}
		each = append(each, archive)
		if fmt.Fprintf(&manifests, chartedRelease, c.Name, server.OCI); i%5 == 0 {
			manifests.WriteString(chartedPatch)
		}
	}
	path, err := b.write("charted.yaml", []byte(manifests.String()))
	if err != nil {
		return err
	}
	ours := b.check(path, chartedReleases)
	ours.args = append(ours.args, "--charts", "--no-cache", "--cache-dir", filepath.Join(b.dir, "cache"))
	if _, err := ours.run(ctx); err != nil { // This fetches the charts.
		return err
	}
	costs, err := race(ctx, b.runs, ours, job{args: each, prints: fmt.Sprintf("app-%d/templates/ingress.yaml", chartedReleases-1)})
	if err != nil {
		return err
	}
	b.table.compare(fmt.Sprintf("check --charts, %d releases", chartedReleases), took(costs[0].wall), "helm template for each", took(costs[1].wall), timesAsFast(3))
	return nil
}

// heavyTemplate makes the starter chart take about 0.12 s to render, as real ones such as app-template do.
const heavyTemplate = `{{- range until 220 }}{{ $_ := $.Values | toYaml | fromYaml }}{{ end }}`

const appKustomization = `---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %[1]s, namespace: flux-system}
spec: {interval: 1h, path: ./apps/%[1]s, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
`

// checkChartBump gives each release a Kustomization and a heavy chart of its own. Each run bumps one to a version that it has to fetch and render.
func (b *bench) checkChartBump(ctx context.Context) error {
	log.Print("check --charts --base")
	_, files, err := b.starterChart(ctx)
	files = append(files, "templates/heavy.yaml", heavyTemplate)
	server := charttest.Start()
	defer server.Close()
	release := func(name, version string) error {
		server.Publish(charttest.New(name, version, files...))
		text := strings.Replace(fmt.Sprintf(chartedRelease, name, server.OCI), "1.0.0", version, 1)
		_, err := b.write(filepath.Join("bumped/apps", name, "release.yaml"), []byte(text))
		return err
	}
	var sync []byte
	for i := range chartedReleases {
		name := fmt.Sprint("app-", i)
		_, failure := b.write(filepath.Join("bumped/apps", name, "kustomization.yaml"), []byte("resources: [release.yaml]\n"))
		sync, err = fmt.Appendf(sync, appKustomization, name), errors.Join(err, failure, release(name, "1.0.0"))
	}
	path, failure := b.write("bumped/clusters/prod/apps.yaml", sync)
	if err := errors.Join(err, failure, commitAll(ctx, filepath.Join(b.dir, "bumped"))); err != nil {
		return err
	}
	args := []string{b.helmlatch, "check", filepath.Dir(path), "--cache-dir", filepath.Join(b.dir, "bumped-cache")}
	first, err := job{args: slices.Concat(args, []string{"--charts"}), prints: "no findings"}.run(ctx)
	if err != nil {
		return err
	}
	bumps := 0
	bump := func() error { bumps++; return release("app-0", fmt.Sprint("1.0.", bumps)) }
	args = append(args, "--base", "HEAD")
	costs, err := race(ctx, b.runs, job{args: slices.Concat(args, []string{"--charts"}), before: bump, prints: "upgrade"}, job{args: args, before: bump, prints: "upgrade"})
	if err != nil {
		return err
	}
	const work = "check --charts --base, warm, one bump, CPU"
	b.table.compare(work, took(costs[0].cpu), "without --charts", took(costs[1].cpu), within(2))
	b.table.compare(work, took(costs[0].cpu), "a first run without --base", took(first.cpu), reportOnly)
	return nil
}
