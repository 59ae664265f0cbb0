package rules

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

func TestWebhookAndAuditAgreeWithCheck(t *testing.T) {
	fixtures := slices.DeleteFunc(loadFixtures(t), func(f *fixture) bool { return f.file("base") != nil || len(f.charts()) > 0 })
	binary, err := testenv.Binary(t.Context())
	testenv.Must(t, err)
	c := testenv.New(t)
	for _, f := range fixtures {
		testenv.Must(t, c.EnsureNamespaces(t.Context(), f.namespaces()...))
		testenv.Must(t, testenv.Apply(t.Context(), c.Admin, strings.Join(f.documents(t, "stored"), "\n")))
		for _, namespace := range f.namespaces() {
			testenv.Must(t, testenv.Apply(t.Context(), c.Admin, source("HelmRepository", namespace, "charts")+source("GitRepository", namespace, "charts")))
		}
		f.storeStatuses(t, c)
	}
	testenv.Must(t, c.EnsureNamespaces(t.Context(), "flux-system"))
	testenv.Must(t, testenv.Apply(t.Context(), c.Admin, source("GitRepository", "flux-system", "flux-system")))
	install, err := c.Install(t.Context(), testenv.Options{})
	testenv.Must(t, err)
	for _, f := range fixtures {
		testenv.Must(t, testenv.Apply(t.Context(), c.Admin, strings.Join(f.documents(t, "policy"), "\n")))
	}
	testenv.Must(t, c.Kubectl(t.Context(), "", "wait", "helmreleasepolicies", "--all", "--for=condition=Ready", "--timeout=3m").Err())

	checked := map[*fixture][]finding{}
	for _, f := range fixtures {
		checked[f] = f.check(t, binary)
		t.Run("webhook/"+f.name, func(t *testing.T) {
			direct := f.admit(t, c, "a-person", "kubectl", true)
			f.want(t, "direct", direct)
			f.want(t, "batch", f.admit(t, c, testenv.ServiceAccount("flux-system", "kustomize-controller"), "kustomize-controller", true))
			if diff := cmp.Diff(direct, f.admit(t, c, "a-person", "kubectl", false)); diff != "" {
				t.Errorf("the dry run and the write differ (-dry +real):\n%s", diff)
			}
			for _, found := range checked[f] {
				answer := strings.Join(direct, "\n")
				if found.Rule == f.name && strings.Contains(answer, "["+found.Rule) && !strings.Contains(answer, found.Message) {
					t.Errorf("check says %q, and the webhook %q", found.Message, answer)
				}
			}
		})
	}

	// What was refused is now stored behind the webhook's back.
	testenv.Must(t, c.Admin.Delete(t.Context(), &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "helmlatch"}}))
	for _, f := range fixtures {
		testenv.Eventually(t, func() error { return client.IgnoreNotFound(f.write(t, c.Admin, false)) })
	}
	live := findingsOf(t, c.CLI(t.Context(), "check", "--cluster", "-o", "json"))
	for _, f := range fixtures {
		t.Run("audit/"+f.name, func(t *testing.T) {
			own := slices.DeleteFunc(slices.Clone(live), func(found finding) bool { return !strings.Contains(found.Object, f.suffix+"/") })
			// What was stored before the install has not been stamped.
			inFiles := slices.DeleteFunc(slices.Clone(own), func(found finding) bool {
				return found.Rule == "stale-gates" || found.Rule == "post-renderers-unstamped"
			})
			if f.file("live") != nil {
				inFiles = slices.DeleteFunc(inFiles, func(found finding) bool { return found.Rule == f.rule })
				f.want(t, "live", lines(slices.DeleteFunc(slices.Clone(own), func(found finding) bool { return found.Rule != f.rule })))
			}
			if diff := cmp.Diff(lines(checked[f]), lines(inFiles)); diff != "" {
				t.Fatalf("check and check --cluster differ (-files +cluster):\n%s", diff)
			}
			testenv.Eventually(t, func() error { return f.audited(t.Context(), c, install, own) })
		})
	}
}

// source is one that the fixtures refer to, and that only a whole cluster must have.
func source(kind, namespace, name string) string {
	return fmt.Sprintf(`---
{"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": %q, "metadata": {"namespace": %q, "name": %q},
		"spec": {"interval": "1h", "url": "https://sources.example"}}
`, kind, namespace, name)
}

// storeStatuses writes what a controller would have, which an apply leaves out.
func (f *fixture) storeStatuses(t *testing.T, c *testenv.Cluster) {
	objects, err := testenv.Objects(strings.Join(f.documents(t, "stored"), "\n"))
	testenv.Must(t, err)
	for _, o := range objects {
		if o.Object["status"] != nil {
			testenv.Must(t, c.Admin.Status().Patch(t.Context(), o, client.Merge))
		}
	}
}

func (f *fixture) write(t *testing.T, as client.Client, dryRun bool) error {
	applying, deleting := []client.ApplyOption{}, []client.DeleteOption{}
	if dryRun {
		applying, deleting = append(applying, client.DryRunAll), append(deleting, client.DryRunAll)
	}
	if f.file("delete") == nil {
		return testenv.Apply(t.Context(), as, strings.Join(f.documents(t, "write"), "\n"), applying...)
	}
	objects, err := testenv.Objects(f.documents(t, "delete")[0])
	testenv.Must(t, err)
	return as.Delete(t.Context(), objects[0], deleting...)
}

// admit makes the write, and returns the answer as lines.
func (f *fixture) admit(t *testing.T, c *testenv.Cluster, user, manager string, dryRun bool) []string {
	t.Helper()
	warnings := &testenv.Warnings{}
	config := c.ConfigAs(user)
	config.WarningHandler = warnings
	as, err := c.Client(config, manager)
	testenv.Must(t, err)

	answer := []string{"allowed"}
	if err := f.write(t, as, dryRun); err != nil {
		status, _ := errors.AsType[*apierrors.StatusError](err)
		_, message, denied := strings.Cut(err.Error(), "denied the request: ")
		if !denied || status.ErrStatus.Code != http.StatusForbidden {
			t.Fatalf("want a denial with 403, got %v", err)
		}
		answer = []string{"denied: " + message}
	}
	for _, warning := range warnings.Take() {
		answer = append(answer, "warning: "+warning)
	}
	return answer
}

// audited reports whether the metrics count just these findings, and each has an Event.
func (f *fixture) audited(ctx context.Context, c *testenv.Cluster, install *testenv.Install, findings []finding) error {
	metrics, err := install.Metrics(ctx)
	if err != nil {
		return err
	}
	var events []corev1.Event
	total := 0.0
	for _, namespace := range f.namespaces() {
		var list corev1.EventList
		if err := c.Admin.List(ctx, &list, client.InNamespace(namespace)); err != nil {
			return err
		}
		events = append(events, list.Items...)
		total += metrics.Sum("helmlatch_findings", "namespace="+namespace)
	}
	if int(total) != len(findings) {
		return fmt.Errorf("the metrics count %v findings, want %d", total, len(findings))
	}
	for _, found := range findings {
		namespace, name, _ := strings.Cut(found.Object, "/")
		if metrics.Sum("helmlatch_findings", "namespace="+namespace, "rule="+found.Rule, "severity="+found.Severity) == 0 {
			return fmt.Errorf("no metric for %s", found)
		}
		if !slices.ContainsFunc(events, func(e corev1.Event) bool {
			// An Event leaves out the names of other namespaces, which check gives.
			concealed := strings.Contains(e.Message, "in another namespace") && strings.Contains(e.Message, " ["+found.Rule+"]")
			return e.Type == corev1.EventTypeWarning && e.InvolvedObject.Kind == found.Kind && e.InvolvedObject.Name == name &&
				(concealed || strings.HasPrefix(e.Message, strings.NewReplacer(":\n", ": ", "\n", "; ").Replace(found.Message)+" ["+found.Rule+"]"))
		}) {
			return fmt.Errorf("no Event for %s", found)
		}
	}
	return nil
}
