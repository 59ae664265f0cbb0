//go:build flux

package flux_test

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

var (
	buildSeed  = flag.Uint64("build.seed", recordedSeed, "seed of the generated repositories")
	buildCases = flag.Uint64("build.cases", recordedCases, "number of generated repositories")
	update     = flag.Bool("update", false, "record kustomize-controller's verdicts in "+verdictsFile)
)

func TestCheckBuildsAsKustomizeControllerDoes(t *testing.T) {
	recorded := *buildSeed == recordedSeed && *buildCases == recordedCases
	if *update && !recorded {
		t.Fatal("-update records only the default seed and number of repositories")
	}
	flux.WithoutHelmlatch(t)
	repos := make([]repo, *buildCases)
	for i := range *buildCases {
		repos[i] = newRepo(t)
		l := seededLayout(*buildSeed, i, repos[i].Name)
		testenv.Must(t, testenv.Apply(t.Context(), flux.Admin, l.files[entryFile]))
		repos[i].pushFiles(l.files)
	}
	verdicts, failures := make([]verdict, len(repos)), 0
	for i, r := range repos {
		verdicts[i] = r.awaitVerdict(i)
		verdicts[i].Layout = seededLayout(*buildSeed, uint64(i), layoutNamespace).digest()
		if verdicts[i].Refused != "" {
			failures++
		}
	}
	t.Logf("Flux refused %d of %d repositories", failures, len(repos))
	if failures < len(repos)/10 || failures > len(repos)*9/10 {
		t.Fatal("the generator must give both outcomes often")
	}
	if *update {
		record(t, verdicts)
	} else if recorded {
		if diff := cmp.Diff(recordedVerdicts(t), verdicts); diff != "" {
			t.Errorf("the verdicts have changed (-recorded +now), so %s\n%s", howToRecord, diff)
		}
	}
	wantVerdicts(t, *buildSeed, verdicts)
}

func record(t *testing.T, verdicts []verdict) {
	var text []byte
	for _, v := range verdicts {
		line, err := json.Marshal(v, json.Deterministic(true))
		testenv.Must(t, err)
		text = append(append(text, line...), '\n')
	}
	testenv.Must(t, os.WriteFile(verdictsFile, text, 0o644))
}

func (r repo) awaitVerdict(index int) (v verdict) {
	r.T.Helper()
	if ready := r.awaitOutcome(); ready.Status == metav1.ConditionFalse {
		r.T.Logf("layout %d: %s", index, ready.Message)
		return verdict{Refused: ready.Reason}
	}
	for _, release := range r.Releases() {
		var values []byte
		if release.Spec.Values != nil {
			values = release.Spec.Values.Raw
		}
		if v.Releases == nil {
			v.Releases = map[string]applied{}
		}
		v.Releases[layoutNamespace+"/"+release.Name] = applied{release.Spec.Chart.Spec.Version, canonical(r.T, gjson.GetBytes(values, "setting"))}
	}
	return v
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
