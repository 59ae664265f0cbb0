package commands_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// stampable has a release with nothing to stamp, one with a digest, and gates with and without a list of the user's.
var stampable = []fixture.Release{
	{Name: "api", Needs: []string{"db", "db ^1"}},
	{Name: "db"},
	podinfo("world"),
	{Name: "web", Needs: []string{"db >=1.0.0-0"}},
}

func listing(verb string) string {
	return fmt.Sprintf("%[1]s NS/api\n%[1]s NS/podinfo\n%[1]s NS/web\n", verb)
}

func (n namespace) wantSame(before []helmv2.HelmRelease) {
	n.T.Helper()
	if now := n.Releases(); !reflect.DeepEqual(now, before) {
		n.T.Fatalf("the releases were written:\n%v\nwant:\n%v", now, before)
	}
}

func TestStampAndStripStoredReleases(t *testing.T) {
	suite.WithoutHelmlatch(t)
	n, other := newNamespace(t), newNamespace(t)
	n.apply(stampable...)
	other.apply(stampable...)
	original := n.Releases()

	n.want(n.CLI(0, "stamp", "--cluster", "--dry-run").Stdout, listing("would stamp"))
	n.wantSame(original)
	n.want(n.CLI(0, "stamp", "--cluster").Stdout, listing("stamped"))
	n.WantDependsOn("api", "db", "db ^1")
	n.WantDependsOn("web", "db >=1.0.0-0")
	n.wantAnnotation("podinfo", fixture.DigestAnnotation, digests["world"])
	if generation := n.Release("podinfo").Generation; generation != 1 {
		t.Errorf("a digest made generation %d", generation)
	}
	other.WantDependsOn("web")
	fixture.WantText(t, run(t, 0, "", "stamp", "--cluster", "--dry-run").Stdout, "would stamp "+other.Name+"/web\n")

	stamped := n.Releases()
	n.want(n.CLI(0, "stamp", "--cluster").Stdout, "")
	n.want(n.CLI(0, "stamp", "--cluster", "--remove", "--dry-run").Stdout, listing("would strip"))
	n.wantSame(stamped)

	n.want(n.CLI(0, "stamp", "--cluster", "--remove").Stdout, listing("stripped"))
	for i, now := range n.Releases() {
		was := original[i]
		if !reflect.DeepEqual(now.Spec, was.Spec) || !reflect.DeepEqual(now.Annotations, was.Annotations) || owners(now.ManagedFields) != owners(was.ManagedFields) {
			t.Errorf("after stripping:\n%v\nwant:\n%v", now, was)
		}
	}
}

func owners(entries []metav1.ManagedFieldsEntry) (text string) {
	for _, entry := range entries {
		text += entry.Manager + " " + string(entry.FieldsV1.GetRawBytes()) + "\n"
	}
	return text
}

func TestStampLeavesDependsOnToItsApplier(t *testing.T) {
	suite.WithoutHelmlatch(t)
	n := newNamespace(t)
	n.apply(stampable...)
	suite.WithHelmlatch(t)
	n.want(n.CLI(0, "stamp", "--cluster").Stdout, listing("stamped"))

	stamped := n.Releases()
	n.apply(stampable...)
	for i, now := range n.Releases() {
		if now.Generation != stamped[i].Generation {
			t.Errorf("the next apply changed the spec of %s", now.Name)
		}
	}
	n.apply(fixture.Release{Name: "api"})
	n.WantDependsOn("api")
}

func TestStripSaysThatTheWebhookWouldUndoIt(t *testing.T) {
	suite.WithHelmlatch(t)
	n := newNamespace(t)
	n.apply(stampable...)
	before := n.Releases()
	result := n.CLI(2, "stamp", "--cluster", "--remove")
	fixture.WantText(t, result.Stderr, "/web: the mutating webhook would undo", "3 could not be changed")
	n.want(result.Stdout, "")
	n.wantSame(before)
}

func TestStampOnAFluxWithoutReadyExpr(t *testing.T) {
	suite.WithoutHelmlatch(t)
	suite.WithoutReadyExpr(t)
	n := newNamespace(t)
	n.apply(stampable...)
	result := n.CLI(0, "stamp", "--cluster")
	n.want(result.Stdout, "stamped NS/podinfo\n")
	fixture.WantText(t, result.Stderr, "/web: its version ranges order nothing")
	n.WantDependsOn("web")
}

func TestStampPrintsWhatTheWebhookStores(t *testing.T) {
	suite.WithHelmlatch(t)
	n := newNamespace(t)
	n.apply(stampable...)
	stored := n.Releases()

	var list helmv2.HelmReleaseList
	testenv.Must(t, json.Unmarshal([]byte(n.CLI(0, "stamp", "-o", "json", n.file(stampable...)).Stdout), &list))
	if list.Kind != "List" || len(list.Items) != len(stored) {
		t.Fatalf("got a %s of %d, want a List of %d", list.Kind, len(list.Items), len(stored))
	}
	for i, printed := range list.Items {
		if !reflect.DeepEqual(printed.Spec.DependsOn, stored[i].Spec.DependsOn) || !reflect.DeepEqual(printed.Annotations, stored[i].Annotations) {
			t.Errorf("printed:\n%v\nstored:\n%v", printed, stored[i])
		}
	}

	// With the gates in Git, the webhook has nothing to add.
	testenv.Must(t, testenv.Apply(t.Context(), suite.Admin, run(t, 0, fixture.Manifests(n.Name, stampable...), "stamp").Stdout))
	for i, now := range n.Releases() {
		if now.Generation != stored[i].Generation {
			t.Errorf("applying the stamped manifest changed %s", now.Name)
		}
	}
}

func TestStampPrintsNothingForAnInvalidRange(t *testing.T) {
	result := run(t, 1, fixture.Manifests("apps", fixture.Release{Name: "web", Needs: []string{"db latest"}}), "stamp", "-")
	if result.Stdout != "" || !strings.HasPrefix(result.Stderr, "<stdin>:8:") {
		t.Errorf("got %q and %q, want only an error at line 8", result.Stdout, result.Stderr)
	}
}

func TestStampWritesFiles(t *testing.T) {
	n := newNamespace(t)
	path := n.file(stampable...)
	n.want(n.CLI(0, "stamp", "--write", "--dry-run", path).Stdout, "would stamp "+path+"\n")
	n.want(n.CLI(0, "stamp", "--write", path, n.file(fixture.Release{Name: "db"})).Stdout, "stamped "+path+"\n")
	n.want(n.CLI(0, "stamp", "--write", path).Stdout, "")
	n.want(n.CLI(0, "stamp", "--write", "--remove", path).Stdout, "stripped "+path+"\n")
}
