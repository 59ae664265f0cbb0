//go:build unix

package main

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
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

// checkCharts gives each release a chart of its own, as helm create writes it, and every fifth a patch.
func (b *bench) checkCharts(ctx context.Context) error {
	log.Print("check --charts")
	const releases = 100
	helm, err := testenv.Helm(ctx)
	if err != nil {
		return err
	}
	starter := filepath.Join(b.dir, "starter")
	if err := testenv.Run(command(ctx, helm, "create", starter)).Err(); err != nil {
		return err
	}
	var files []string
	if err := fs.WalkDir(os.DirFS(starter), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == "Chart.yaml" {
			return err
		}
		text, err := os.ReadFile(filepath.Join(starter, name))
		files = append(files, name, string(text))
		return err
	}); err != nil {
		return err
	}

	server := charttest.Start()
	defer server.Close()
	var manifests strings.Builder
	each := []string{"sh", "-ec", `helm=$1; shift; for chart; do "$helm" template app "$chart" --set replicaCount=2,ingress.enabled=true,autoscaling.enabled=true; done`, "sh", helm}
	for i := range releases {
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
	ours := b.check(path, releases)
	ours.args = append(ours.args, "--charts", "--cache-dir", filepath.Join(b.dir, "cache"))
	if _, err := ours.run(ctx); err != nil { // This fills the cache.
		return err
	}
	costs, err := race(ctx, b.runs, ours, job{args: each, prints: fmt.Sprintf("app-%d/templates/ingress.yaml", releases-1)})
	if err != nil {
		return err
	}
	b.table.compare(fmt.Sprintf("check --charts, %d releases", releases), took(costs[0].wall), "helm template for each", took(costs[1].wall), timesAsFast(3))
	return nil
}
