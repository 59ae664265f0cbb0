package install_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

const onlyPathAndBundle = "may change only the caBundle and the path"

// wantOnlyPathAndBundle tries edits, each written as "OPERATION PATH VALUE", on both configurations in dry runs.
// An administrator may make all of them. The service account is refused with the text, if there is one.
func wantOnlyPathAndBundle(t *testing.T, cluster *testenv.Cluster, edits map[string]string) {
	t.Helper()
	// With every right, so that it is not RBAC that refuses.
	account, err := cluster.As(testenv.ServiceAccount(testenv.Namespace, "helmlatch"), "test")
	testenv.Must(t, err)
	for edit, refusal := range edits {
		words := strings.SplitN(edit+" ", " ", 3)
		patch := client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, `[{"op":%q,"path":%q,"value":%s}]`, words[0], words[1], cmp.Or(words[2], "null")))
		for _, object := range []client.Object{&admissionv1.MutatingWebhookConfiguration{}, &admissionv1.ValidatingWebhookConfiguration{}} {
			object.SetName("helmlatch")
			testenv.Must(t, cluster.Admin.Patch(t.Context(), object, patch, client.DryRunAll))
			err := account.Patch(t.Context(), object, patch, client.DryRunAll)
			if (err == nil) != (refusal == "") || !strings.Contains(fmt.Sprint(err), refusal) {
				t.Errorf("%s on a %T: got %v, want %q", edit, object, err, refusal)
			}
		}
	}
}
