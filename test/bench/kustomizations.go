//go:build unix

package main

import (
	"context"
	"fmt"
	"log"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/internal/testing/fleet"
)

const (
	releasesPerKustomization = 5
	kustomizationsAPI        = "/apis/kustomize.toolkit.fluxcd.io/v1/namespaces/flux-system/kustomizations"

	kustomizationManifest = `
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: %[1]s
  labels: {kustomize.toolkit.fluxcd.io/name: flux-system, kustomize.toolkit.fluxcd.io/namespace: flux-system}
spec:
  interval: 1h
  prune: true
  wait: true
  path: ./apps/%[1]s
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}
  dependsOn: [%[2]s]
`
	kustomizationStatus = `
status:
  conditions:
    - {type: Ready, status: "True", reason: ReconciliationSucceeded, message: "Applied revision: main@sha1:%040[1]d", lastTransitionTime: "2026-01-01T00:00:00Z"}
    - {type: Healthy, status: "True", reason: Succeeded, message: Health check passed in 52.310114ms, lastTransitionTime: "2026-01-01T00:00:00Z"}
  inventory: {entries: [%[2]s]}
`
)

func kustomizationName(i int) string { return fmt.Sprintf("apps-%04d", i) }

// serveWithKustomizations measures the memory of a replica whose fleet is applied by Kustomizations.
func (b *bench) serveWithKustomizations(ctx context.Context) error {
	f := fleet.Layered(b.size)
	count := len(f) / releasesPerKustomization
	for i, r := range f[:count*releasesPerKustomization] {
		r.AppliedBy = kustomizationName(i / releasesPerKustomization)
	}
	s, err := b.openSite(ctx, f)
	if err != nil {
		return err
	}
	defer s.close()

	log.Printf("storing %d Kustomizations", count)
	if err := s.cluster.EnsureNamespaces(ctx, "flux-system"); err != nil {
		return err
	}
	group, storing := errgroup.WithContext(ctx)
	group.SetLimit(clients)
	for i := range count {
		group.Go(func() error { return s.storeKustomization(storing, i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	used, err := s.peakMemory(ctx, false)
	if err != nil {
		return err
	}
	b.table.compare(fmt.Sprintf("serve, peak memory, with %d Kustomizations", count), memory(used.peak), "the limit without them", figure{memoryLimit, "MiB"}, reportOnly)
	return nil
}

// storeKustomization creates one that is Ready, waits for its releases and depends on up to two earlier ones.
func (s *site) storeKustomization(ctx context.Context, i int) error {
	var dependsOn, inventory []string
	for _, earlier := range []int{i / 4, i / 16}[:min(2, i/4)] {
		dependsOn = append(dependsOn, "{name: "+kustomizationName(earlier)+"}")
	}
	for _, r := range s.fleet[i*releasesPerKustomization:][:releasesPerKustomization] {
		inventory = append(inventory, fmt.Sprintf("{id: %[1]s_%[2]s_helm.toolkit.fluxcd.io_HelmRelease, v: v2}, {id: %[1]s_%[2]s__ConfigMap, v: v1}", r.Namespace, r.Name))
	}
	body, err := yaml.YAMLToJSON(fmt.Appendf(nil, kustomizationManifest, kustomizationName(i), strings.Join(dependsOn, ", ")))
	if err != nil {
		return err
	}
	status, err := yaml.YAMLToJSON(fmt.Appendf(nil, kustomizationStatus, i, strings.Join(inventory, ", ")))
	if err != nil {
		return err
	}
	if err := s.api.Post().AbsPath(kustomizationsAPI).SetHeader("Content-Type", "application/json").Body(body).Do(ctx).Error(); err != nil {
		return err
	}
	return s.api.Patch(types.MergePatchType).AbsPath(kustomizationsAPI, kustomizationName(i), "status").Body(status).Do(ctx).Error()
}
