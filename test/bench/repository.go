//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	render "github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
	"github.com/helmlatch/helmlatch/internal/testing/fleet"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

func (b *bench) checkRepository(ctx context.Context) error {
	log.Print("check, a repository")
	kustomize, err := testenv.Tool(ctx, "kustomize", "kustomize")
	if err != nil {
		return err
	}
	entry, work := b.repository, "check, "+filepath.Base(b.repository)
	if entry == "" {
		entry, work = filepath.Join(b.dir, "repository", "clusters", "prod"), "check, a generated repository"
		if err := b.generateRepository(); err != nil {
			return err
		}
	}
	folders, err := kustomizationFolders(ctx, entry)
	if err != nil {
		return err
	}
	// A real repository may have findings.
	ours := job{args: []string{b.helmlatch, "check", entry}, prints: " releases, "}
	ours.code = min(1, max(0, testenv.Run(command(ctx, ours.args...)).Code))

	var checks, builds []time.Duration
	for range b.runs {
		c, err := ours.run(ctx)
		if err != nil {
			return err
		}
		start := time.Now()
		for _, folder := range folders {
			if err := testenv.Run(command(ctx, kustomize, "build", "--load-restrictor=LoadRestrictionsNone", folder)).Err(); err != nil {
				return err
			}
		}
		checks, builds = append(checks, c.wall), append(builds, time.Since(start))
	}
	b.table.compare(work, took(median(checks)), fmt.Sprint(len(folders), " kustomize builds"), took(median(builds)), timesAsFast(3))
	return nil
}

// kustomizationFolders returns the folder of each Kustomization of a cluster. To
// the baseline's gain, it leaves out those that kustomize cannot build alone: with
// no kustomization.yaml, or with a part that lies outside the repository.
func kustomizationFolders(ctx context.Context, entry string) (folders []string, err error) {
	clusters, err := render.Load(ctx, []string{entry}, render.Options{})
	if err != nil {
		return nil, err
	}
	if entry, err = filepath.Abs(entry); err != nil {
		return nil, err
	}
	for _, o := range clusters[0].Objects {
		var k struct{ Spec struct{ Path string } }
		if o.Kind != "Kustomization" || json.Unmarshal(o.JSON, &k) != nil {
			continue
		}
		for root := entry; root != filepath.Dir(root); root = filepath.Dir(root) {
			folder := filepath.Join(root, k.Spec.Path)
			if _, err := os.Stat(filepath.Join(folder, "kustomization.yaml")); err == nil {
				if buildsOffline(root, k.Spec.Path) {
					folders = append(folders, folder)
				}
				break
			}
		}
	}
	if len(folders) == 0 {
		return nil, fmt.Errorf("%s has no Kustomization that kustomize can build: see helmlatch check", entry)
	}
	return folders, nil
}

// buildsOffline keeps kustomize from fetching a remote base, which would time the network.
func buildsOffline(root, path string) bool {
	dir, err := artifact.Open(root, artifact.Options{Name: filepath.ToSlash}).Lookup(layout.CleanPath(path))
	return err == nil && len(build.Folder(dir, build.Options{}).Problems) == 0
}

// generateRepository writes a cluster with a Kustomization for each of 120
// releases, which patches a base and takes in a shared component.
func (b *bench) generateRepository() (err error) {
	write := func(name, format string, args ...any) {
		_, failure := b.write(filepath.Join("repository", name), fmt.Appendf(nil, format, args...))
		err = errors.Join(err, failure)
	}
	write("components/retries/kustomization.yaml", `apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: HelmRelease}
    patch: |
      - {op: add, path: /spec/upgrade, value: {remediation: {retries: 3}}}
`)
	for _, r := range fleet.Layered(120) {
		write("apps/base/"+r.Name+"/release.yaml", "%s", r.YAML())
		write("apps/base/"+r.Name+"/kustomization.yaml", "resources: [release.yaml]\n")
		write("apps/prod/"+r.Name+"/kustomization.yaml", `resources: [../../base/%s]
components: [../../../components/retries]
patches:
  - patch: |
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata: {name: %[1]s, namespace: %s}
      spec: {values: {cluster: "${CLUSTER}"}}
`, r.Name, r.Namespace)
		write("clusters/prod/"+r.Name+".yaml", `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %s, namespace: flux-system}
spec:
  path: ./apps/prod/%[1]s
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild: {substitute: {CLUSTER: prod}}
`, r.Name)
	}
	return err
}
