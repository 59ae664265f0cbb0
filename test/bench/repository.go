//go:build unix

package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/internal/repo/gitrev"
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
	entry, err := b.scratchCheckout(ctx)
	if err != nil {
		return err
	}
	clusters, err := repo.Load(ctx, []string{entry}, repo.Options{})
	if err != nil {
		return err
	}
	folders := kustomizationFolders(clusters, entry)
	if len(folders) == 0 {
		return fmt.Errorf("%s has no Kustomization that kustomize can build: see helmlatch check", b.repository)
	}
	change, err := oneLineChanger(clusters)
	if err != nil {
		return err
	}
	empty, warm := filepath.Join(b.dir, "empty-cache"), filepath.Join(b.dir, "warm-cache")
	anew := func() error { return errors.Join(os.RemoveAll(empty), change()) }
	jobs := []job{
		{args: []string{b.helmlatch, "check", entry, "--cache-dir", empty}, before: anew},
		{args: []string{b.helmlatch, "check", entry, "--cache-dir", empty, "--base", "HEAD"}, before: anew},
		{args: []string{b.helmlatch, "check", entry, "--cache-dir", warm, "--base", "HEAD"}, before: change},
	}
	// A real repository may have errors, but the change adds none. This run also fills the cache.
	jobs[0].code = min(1, max(0, testenv.Run(command(ctx, b.helmlatch, "check", entry, "--cache-dir", warm)).Code))
	for i := range jobs {
		jobs[i].prints = " releases, "
	}
	costs, err := race(ctx, b.runs, jobs...)
	if err != nil {
		return err
	}
	var builds []time.Duration
	for range b.runs {
		start := time.Now()
		for _, folder := range folders {
			if err := testenv.Run(command(ctx, kustomize, "build", "--load-restrictor=LoadRestrictionsNone", folder)).Err(); err != nil {
				return err
			}
		}
		builds = append(builds, time.Since(start))
	}
	work := "check, " + filepath.Base(cmp.Or(b.repository, "a generated repository"))
	b.table.compare(work, took(costs[0].wall), fmt.Sprint(len(folders), " kustomize builds"), took(median(builds)), timesAsFast(4))
	b.table.compare(work+", --base, CPU", took(costs[1].cpu), "without --base", took(costs[0].cpu), within(1.25))
	b.table.compare(work+", --base, warm, CPU", took(costs[2].cpu), "without --base, first run", took(costs[0].cpu), within(0.25))
	return nil
}

// scratchCheckout returns the folder to check, in a Git checkout that may be changed.
func (b *bench) scratchCheckout(ctx context.Context) (string, error) {
	top := filepath.Join(b.dir, "repository")
	if b.repository == "" {
		return top, errors.Join(b.generateRepository(), commitAll(ctx, top))
	}
	original, err := gitrev.Top(ctx, b.repository)
	if err != nil {
		return "", err
	}
	below := testenv.Run(command(ctx, "git", "-C", b.repository, "rev-parse", "--show-prefix"))
	return filepath.Join(top, strings.TrimSpace(below.Stdout)), errors.Join(below.Err(), git(ctx, "clone", "--shared", original, top))
}

func git(ctx context.Context, args ...string) error {
	return testenv.Run(command(ctx, append([]string{"git"}, args...)...)).Err()
}

func commitAll(ctx context.Context, top string) error {
	return errors.Join(git(ctx, "init", top), git(ctx, "-C", top, "add", "."),
		git(ctx, "-C", top, "-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "--no-gpg-sign", "-m", "generated"))
}

// oneLineChanger returns what gives the file of a release a new comment each time, so that each build which reads it must run again.
func oneLineChanger(clusters []*repo.Cluster) (func() error, error) {
	for _, c := range clusters {
		if releases := c.Graph.Releases(); len(releases) > 0 {
			file := c.Inventory.Get(releases[0].Ref()).Locate("/kind").File
			text, err := os.ReadFile(file)
			return func() error { return os.WriteFile(file, fmt.Appendf(nil, "%s\n# %s\n", text, rand.Text()), 0o600) }, err
		}
	}
	return nil, errors.New("the repository has no HelmRelease")
}

// kustomizationFolders returns the folder of each Kustomization of each cluster. To
// the baseline's gain, it leaves out those that kustomize cannot build alone: with
// no kustomization.yaml, or with a part that lies outside the repository.
func kustomizationFolders(clusters []*repo.Cluster, entry string) (folders []string) {
	for _, c := range clusters {
		for o := range c.Inventory.Manifests() {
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
	}
	return folders
}

// buildsOffline keeps kustomize from fetching a remote base, which would time the network.
func buildsOffline(root, path string) bool {
	dir, err := artifact.Open(root, filepath.ToSlash, artifact.Filter{}).Lookup(layout.CleanPath(path))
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
  interval: 1h
  path: ./apps/prod/%[1]s
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild: {substitute: {CLUSTER: prod}}
`, r.Name)
	}
	return err
}
