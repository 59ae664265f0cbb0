//go:build flux

package flux_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	gocmp "github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// variant is what the generated commits vary in a release.
type variant struct {
	major, setting int
	// renamed gives it another releaseName, and rechart another chart, which inPlace lets Flux upgrade to.
	renamed, rechart, inPlace bool
	oci                       bool
	// history is a field that no Helm action depends on.
	history int
}

func (v variant) releaseName(name string) string {
	return name + map[bool]string{true: "-new"}[v.renamed]
}
func (v variant) chartName(name string) string {
	return name + map[bool]string{true: "-fork"}[v.rechart]
}
func (v variant) version() string { return fmt.Sprintf("%d.0.0", v.major) }

func (v variant) manifest(namespace, name string) string {
	spec := []string{fmt.Sprintf("values: {setting: %d}", v.setting), fmt.Sprint("maxHistory: ", 20+v.history)}
	if v.renamed {
		spec = append(spec, "releaseName: "+v.releaseName(name))
	}
	if v.inPlace {
		spec = append(spec, "upgrade: {chartNameChangeStrategy: InPlaceUpdate}")
	}
	return strings.NewReplacer(fmt.Sprintf("chart: %q", name), "chart: "+v.chartName(name), "/charts/"+name, "/charts/"+v.chartName(name)).
		Replace(fixture.Manifests(namespace, fixture.Release{Name: name, Version: v.version(), OCI: v.oci, Spec: spec}))
}

// change makes one change to most of six releases.
func change(random *rand.Rand, releases map[string]variant) {
	for _, name := range strings.Fields("a b c d e f") {
		v, present := releases[name]
		switch choice := random.IntN(8); {
		case !present:
			v = variant{major: 5, oci: random.IntN(2) == 0, inPlace: random.IntN(3) == 0}
		case choice == 0:
			delete(releases, name)
			continue
		case choice == 1:
			v.major++
		case choice == 2:
			v.major--
		case choice == 3:
			v.setting++
		case choice == 4:
			v.renamed = !v.renamed
		case choice == 5:
			v.rechart = !v.rechart
		case choice == 6:
			v.history++
		}
		releases[name] = v
	}
}

// helmState is what Helm has stored of a release. An install makes the first revision anew.
type helmState struct {
	first     types.UID
	revisions int
	major     int
}

// settle waits until Flux has brought about the releases, and returns what Helm has stored of each.
func (r repo) settle(sha string, releases map[string]variant) map[string]helmState {
	testenv.Eventually(r.T, func() error {
		if status := r.kustomization().Status; status.LastAppliedRevision != gitRevision(sha) || len(r.Releases()) != len(releases) {
			return fmt.Errorf("the commit is not applied: %v", status.Conditions)
		}
		return nil
	})
	states := map[string]helmState{}
	for name, v := range releases {
		r.await(name, fmt.Sprintf("%+v", v), func(release *helmv2.HelmRelease) bool {
			latest := release.Status.History.Latest()
			return deployed(release) == v.version() && latest.Name == v.releaseName(name) && latest.ChartName == v.chartName(name)
		})
		r.awaitReady(name, v.version())
		var stored corev1.SecretList
		testenv.Must(r.T, flux.Admin.List(r.T.Context(), &stored, client.InNamespace(r.Name), client.MatchingLabels{"owner": "helm", "name": v.releaseName(name)}))
		states[r.Name+"/"+name] = helmState{stored.Items[0].UID, len(stored.Items), v.major}
	}
	return states
}

func actionsBetween(before, after map[string]helmState) map[string]string {
	actions := map[string]string{}
	for id := range before {
		actions[id] = "uninstall"
	}
	for id, now := range after {
		switch was, existed := before[id]; {
		case !existed:
			actions[id] = "install"
		case was.first != now.first:
			actions[id] = "reinstall"
		case was.revisions != now.revisions:
			actions[id] = []string{"downgrade", "reconfigure", "upgrade"}[1+cmp.Compare(now.major, was.major)]
		default:
			delete(actions, id)
		}
	}
	return actions
}

func TestThePlanIsWhatFluxDoes(t *testing.T) {
	flux.WithHelmlatch(t)
	binary, err := testenv.Binary(t.Context())
	testenv.Must(t, err)
	r, git := newRepo(t), &origin{t: t, checkout: t.TempDir()}
	git.git("init", "--initial-branch=main")
	git.commit(map[string]string{"all.yaml": fixture.ChartRepository(r.Name)})

	random, releases, seen := rand.New(rand.NewPCG(1, 1)), map[string]variant{}, map[string]bool{}
	var before map[string]helmState
	for range 5 {
		change(random, releases)
		files := map[string]string{"all.yaml": fixture.ChartRepository(r.Name)}
		for _, name := range slices.Sorted(maps.Keys(releases)) {
			files["all.yaml"] += releases[name].manifest(r.Name, name)
		}
		git.commit(files)
		sha := r.pushFiles(files)
		check := exec.CommandContext(t.Context(), binary, "check", ".", "--base", "HEAD~1", "-o", "json")
		check.Dir = git.checkout
		result, planned := testenv.Run(check), map[string]string{}
		testenv.Must(t, result.Err())
		for _, c := range gjson.Get(result.Stdout, "changes").Array() {
			planned[c.Get("id").Str], seen[c.Get("action").Str] = c.Get("action").Str, true
		}
		after := r.settle(sha, releases)
		if diff := gocmp.Diff(actionsBetween(before, after), planned); diff != "" {
			t.Errorf("-Flux +the plan:\n%s\n%s", diff, git.git("show"))
		}
		before = after
	}
	if len(seen) != 6 {
		t.Errorf("the commits make only %v", seen)
	}
}
