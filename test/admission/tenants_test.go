package admission

import (
	"context"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// tenant returns a user who has rights in the writer's namespace alone.
func (w writer) tenant() writer {
	w.grant(w.Name, "'*'")
	config := suite.ConfigAs(w.Name)
	w.warnings = &testenv.Warnings{}
	config.Impersonate.Groups, config.WarningHandler = nil, w.warnings
	var err error
	w.client, err = suite.Client(config, "kubectl")
	testenv.Must(w.T, err)
	testenv.Eventually(w.T, func() error { return w.dryRun(release{Name: "probe"}) })
	return w
}

// grant gives a user verbs on releases and Kustomizations in the writer's namespace.
func (w writer) grant(user, verbs string) {
	testenv.Must(w.T, testenv.Apply(w.T.Context(), suite.Admin, fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: %[2]s, namespace: %[1]s}
rules: [{apiGroups: [helm.toolkit.fluxcd.io, kustomize.toolkit.fluxcd.io], resources: ['*'], verbs: [%[3]s]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: %[2]s, namespace: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[2]s}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: %[2]s}]
`, w.Name, user, verbs)))
}

func kustomizationOf(namespace, name, spec string) string {
	return fmt.Sprintf(`{"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": {"name": %q, "namespace": %q},
 "spec": {"interval": "1h", "prune": false, "sourceRef": {"kind": "GitRepository", "name": "git"}, %s}}`, name, namespace, spec)
}

func TestOneTenantsWrongRangeRefusesNoOtherWrite(t *testing.T) {
	platform, wrong, sound := bulkWriter(t), bulkWriter(t), bulkWriter(t)
	db := platform.Name + "/db"
	wrong.apply(release{Name: "app", Needs: needs(db + " <1.0.0")})
	install(t, testenv.Options{})

	platform.apply(release{Name: "db", Version: "15.2.0"})
	platform.wantWarning("[breaks-dependents]")
	sound.apply(release{Name: "app", Needs: needs(db + " ^15")})
	sound.wantWarning("[conflicting-constraints]")
	wantDenial(t, sound.try(release{Name: "old", Needs: needs(db + " ^14")}), "[version-mismatch]", "[conflicting-constraints]")
}

func TestATenantIsToldNothingOfANamespaceThatItMayNotRead(t *testing.T) {
	own, other, platform := bulkWriter(t), bulkWriter(t), bulkWriter(t)
	dependsOn := func(w writer, name string) string {
		return fmt.Sprintf(`"dependsOn": [{"name": %q, "namespace": %q}]`, name, w.Name)
	}
	own.apply(release{Name: "db"}, release{Name: "stored", Needs: needs("ledger")})
	platform.apply(release{Name: "queue", Version: "*"}, release{Name: "gateway", Needs: needs(other.Name + "/payroll")})
	other.apply(release{Name: "ledger", Spec: []string{"releaseName: shared", "storageNamespace: " + platform.Name}},
		release{Name: "payroll", Needs: needs(own.Name+"/db 1.x", platform.Name+"/queue 1.x")})
	testenv.Must(t, testenv.Apply(t.Context(), suite.Admin, kustomizationOf(platform.Name, "base", dependsOn(other, "payroll"))))
	testenv.Must(t, testenv.Apply(t.Context(), suite.Admin, kustomizationOf(other.Name, "payroll", dependsOn(own, "apps"))))
	t.Cleanup(func() {
		for _, w := range []writer{platform, other} {
			testenv.Must(t, suite.Kubectl(context.Background(), "", "delete", "kustomizations", "--all", "-n", w.Name).Err())
		}
	})
	install(t, testenv.Options{})

	writes := map[string]func(writer) error{
		"missing-dependency": func(w writer) error { return w.dryRun(release{Name: "web", Needs: needs("ledger")}) },
		"conflicting-constraints": func(w writer) error {
			return w.dryRun(release{Name: "web", Needs: needs(platform.Name + "/queue 2.x")})
		},
		"breaks-dependents":    func(w writer) error { return w.dryRun(release{Name: "db", Version: "2.0.0"}) },
		"suspended-dependency": func(w writer) error { return w.dryRun(release{Name: "db", Version: "1.1.0", Suspend: true}) },
		"has-dependents":       func(w writer) error { return w.client.Delete(t.Context(), w.Release("db"), client.DryRunAll) },
		"cycle":                func(w writer) error { return w.dryRun(release{Name: "db", Needs: needs(platform.Name + "/gateway")}) },
		"duplicate-release": func(w writer) error {
			return w.dryRun(release{Name: "web", Spec: []string{"releaseName: shared", "storageNamespace: " + platform.Name}})
		},
		"deadlock": func(w writer) error {
			return testenv.Apply(t.Context(), w.client, kustomizationOf(w.Name, "apps", dependsOn(platform, "base")), client.DryRunAll)
		},
	}
	answers := func(w writer, named bool) error {
		for rule, write := range writes {
			answer := fmt.Sprint(write(w), w.warnings.Take())
			if !strings.Contains(answer, "["+rule+"]") || strings.Contains(answer, other.Name) != named ||
				!named && strings.Contains(answer, "payroll") {
				return fmt.Errorf("%s, where naming %s is %t: %s", rule, other.Name, named, answer)
			}
		}
		return nil
	}
	tenant := own.tenant()
	testenv.Must(t, answers(tenant, false))
	testenv.Must(t, answers(own, true))
	other.grant(own.Name, "list")
	testenv.Eventually(t, func() error { return answers(tenant, true) })

	own.awaitEvents("stored Warning MissingDependency")
	var events corev1.EventList
	testenv.Must(t, suite.Admin.List(t.Context(), &events, client.InNamespace(own.Name)))
	fixture.WantText(t, events.Items[0].Message, "fix: create it")
}
