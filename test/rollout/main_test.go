// These tests run watch, why and graph --cluster against a real API server. No controller runs, so
// each test writes the statuses that the controllers would.
package rollout_test

import (
	"encoding/json"
	"os"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rt "github.com/helmlatch/helmlatch/internal/testing/rollouttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

var suite fixture.Suite

func TestMain(m *testing.M) { os.Exit(suite.Run(m.Run)) }

type namespace struct{ fixture.Namespace }

func newNamespace(t *testing.T) namespace {
	return namespace{fixture.NewNamespace(t, suite.Cluster)}
}

// put stores each state in the test's namespace: first the spec, then the status, as in a cluster.
func (n namespace) put(states ...rt.State) {
	n.T.Helper()
	for _, state := range states {
		o := n.object(state)
		status := o.Object["status"]
		delete(o.Object, "status")
		generation := o.GetGeneration()
		o.SetGeneration(0)
		testenv.Must(n.T, suite.Admin.Apply(n.T.Context(), client.ApplyConfigurationFromUnstructured(o), client.ForceOwnership))
		if o.GetGeneration() != generation {
			n.T.Fatalf("%s %s is at generation %d, and its status is for %d", o.GetKind(), o.GetName(), o.GetGeneration(), generation)
		}
		patch, err := json.Marshal([]any{map[string]any{"op": "add", "path": "/status", "value": status}})
		testenv.Must(n.T, err)
		testenv.Must(n.T, suite.Admin.Status().Patch(n.T.Context(), o, client.RawPatch(types.JSONPatchType, patch)))
	}
}

func (n namespace) object(state rt.State) *unstructured.Unstructured {
	n.T.Helper()
	o := &unstructured.Unstructured{}
	testenv.Must(n.T, o.UnmarshalJSON(rt.JSON(n.T, state, n.Name)))
	return o
}
