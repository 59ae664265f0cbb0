//go:build flux

package flux_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	files "github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

var (
	buildSeed  = flag.Uint64("build.seed", 1, "seed of the generated repositories")
	buildCases = flag.Uint64("build.cases", 80, "number of generated repositories")
)

func TestCheckBuildsAsKustomizeControllerDoes(t *testing.T) {
	flux.WithoutHelmlatch(t)
	repos, layouts := make([]repo, *buildCases), make([]*layout, *buildCases)
	// The controller works through all of them while the first are compared.
	for i := range *buildCases {
		r := newRepo(t)
		l := generateLayout(rand.New(rand.NewPCG(*buildSeed, i)), r.Name)
		testenv.Must(t, testenv.Apply(t.Context(), flux.Admin, l.files[entryFile]))
		r.pushFiles(l.files)
		repos[i], layouts[i] = r, l
	}
	failures := 0
	for i, r := range repos {
		ready, dir := r.awaitOutcome(), t.TempDir()
		writeFiles(t, dir, layouts[i].files)
		source := "GitRepository/" + r.Name + "/" + syncName
		result := flux.CLI(t.Context(), "check", dir, "--root", dir, "--source", source+"="+dir)
		want := 0
		if ready.Status == metav1.ConditionFalse {
			want, failures = 1, failures+1
		} else if len(r.Releases()) == 0 && strings.Contains(result.Stderr, "none was checked") {
			want = 2 // Both passed over every release, and check does not call that a pass.
		}
		if result.Code != want {
			t.Errorf("case %d: check exits %d, and Flux says: %s\n%s%s\n%s", i, result.Code, ready.Message, result.Stdout, result.Stderr, layouts[i])
		} else if want == 0 {
			built := builtReleases(t, dir, files.Options{Root: dir, Sources: map[string]string{source: dir}})
			if diff := cmp.Diff(summarize(t, r.Releases()), summarize(t, built)); diff != "" {
				t.Errorf("case %d: the releases differ (-stored +built):\n%s\n%s", i, diff, layouts[i])
			}
		}
	}
	t.Logf("Flux refused %d of %d repositories", failures, len(repos))
	if failures < len(repos)/10 || failures > len(repos)*9/10 {
		t.Error("the generator must give both outcomes often")
	}
}

// awaitOutcome returns the Ready condition once kustomize-controller has applied or refused the commit.
func (r repo) awaitOutcome() (ready *metav1.Condition) {
	r.T.Helper()
	testenv.Eventually(r.T, func() error {
		status := r.kustomization().Status
		ready = apimeta.FindStatusCondition(status.Conditions, meta.ReadyCondition)
		if ready == nil || ready.Status == metav1.ConditionUnknown || status.LastAttemptedRevision == "" {
			return fmt.Errorf("the Kustomization has no outcome: %v", status.Conditions)
		}
		return nil
	})
	return ready
}

func builtReleases(t *testing.T, dir string, o files.Options) (releases []helmv2.HelmRelease) {
	t.Helper()
	clusters, err := files.Load(t.Context(), []string{dir}, o)
	testenv.Must(t, err)
	for object := range clusters[0].Inventory.Manifests() {
		if object.Kind == helmv2.HelmReleaseKind {
			var release helmv2.HelmRelease
			testenv.Must(t, json.Unmarshal(object.Whole(), &release))
			releases = append(releases, release)
		}
	}
	return releases
}

// summarize keeps what the generator varies. The API server drops null values.
func summarize(t *testing.T, releases []helmv2.HelmRelease) map[string]string {
	t.Helper()
	byName := map[string]string{}
	for _, r := range releases {
		var values []byte
		if r.Spec.Values != nil {
			values = r.Spec.Values.Raw
		}
		text, err := json.Marshal(gjson.GetBytes(values, "setting").Value())
		testenv.Must(t, err)
		byName[r.Namespace+"/"+r.Name] = r.Spec.Chart.Spec.Version + " " + string(text)
	}
	return byName
}
