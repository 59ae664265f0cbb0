package admission

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/charttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

const keep = "helm.sh/resource-policy: keep"

func claimEntry(namespace string) string { return namespace + "_data__PersistentVolumeClaim" }

func (w writer) group() string { return w.Name + ".example.com" }

func (w writer) crdEntry() string {
	return "_kilns." + w.group() + "_apiextensions.k8s.io_CustomResourceDefinition"
}

func (w writer) objectEntry(kind string) string { return w.Name + "_main_" + w.group() + "_" + kind }

func (w writer) ownedBy(name string) string {
	return fmt.Sprintf("meta.helm.sh/release-name: %s, meta.helm.sh/release-namespace: %s", name, w.Name)
}

func inventoryOf(entries ...string) string {
	var items []string
	for _, id := range entries {
		items = append(items, fmt.Sprintf(`{"id": %q, "v": "v1"}`, id))
	}
	return `"inventory": {"entries": [` + strings.Join(items, ",") + "]}"
}

func (w writer) patchStatus(o client.Object, members string) {
	testenv.Must(w.T, suite.Admin.Status().Patch(w.T.Context(), o, client.RawPatch(types.MergePatchType, []byte(`{"status": {`+members+"}}"))))
}

// installed stores a release with the status that Flux gives it. With no entries it has no inventory.
func (w writer) installed(r release, entries ...string) {
	w.apply(r)
	status := fmt.Sprintf(`"storageNamespace": %[1]q, "history": [{"name": %[2]q, "namespace": %[1]q, "chartName": %[2]q, "chartVersion": "1.0.0", "version": 1,
		"status": "deployed", "digest": "a", "configDigest": "a", "firstDeployed": "2020-01-01T00:00:00Z", "lastDeployed": "2020-01-01T00:00:00Z"}]`, w.Name, r.Name)
	if entries != nil {
		status += "," + inventoryOf(entries...)
	}
	w.patchStatus(w.Release(r.Name), status)
}

func (w writer) storeAs(manager, manifest string) {
	testenv.Must(w.T, testenv.Apply(w.T.Context(), w.as("admin", manager).client, manifest))
}

func (w writer) storeClaim(annotations string) {
	w.storeAs("helm-controller", fmt.Sprintf(`---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: %s, annotations: {%s}},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, w.Name, annotations))
}

func (w writer) storeCRD(annotations string) {
	w.storeAs("helm-controller", strings.Replace(charttest.CRD(w.group(), "Kiln", "v1"), "metadata: {", "metadata: {annotations: {"+annotations+"}, ", 1))
	testenv.Eventually(w.T, func() error { return suite.Kubectl(w.T.Context(), "", "get", "--raw", "/apis/"+w.group()+"/v1").Err() })
}

func (w writer) tryDelete(name string) error {
	return w.client.Delete(w.T.Context(), w.Release(name), client.DryRunAll)
}

func (w writer) flux() writer {
	return w.as(testenv.ServiceAccount("flux-system", "kustomize-controller"), "kustomize-controller")
}

// wantSafe checks that a write passed with no word of a loss.
func (w writer) wantSafe(err error) {
	w.T.Helper()
	testenv.Must(w.T, err)
	if warnings := strings.Join(w.warnings.Take(), "\n"); strings.Contains(warnings, "data-loss") {
		w.T.Fatal(warnings)
	}
}

func withDatabase(t *testing.T, db release) writer {
	w := newWriter(t).flux()
	w.installed(db, claimEntry(w.Name))
	w.storeClaim(w.ownedBy("db"))
	return w
}

func TestDataLoss(t *testing.T) {
	in := install(t, testenv.Options{})
	db, renamed := release{Name: "db"}, release{Name: "db", Spec: []string{"releaseName: main"}}
	waiving := func(r release, waiver string) release {
		r.Annotations = map[string]string{"helmlatch.io/allow": waiver}
		return r
	}

	t.Run("each change that reinstalls", func(t *testing.T) {
		w := withDatabase(t, db)
		otherChart := strings.Replace(fixture.Manifests(w.Name, db), `chart: "db"`, "chart: postgres", 1)
		for _, line := range []string{"releaseName: main", "targetNamespace: elsewhere", "storageNamespace: elsewhere"} {
			wantDenial(t, w.dryRun(release{Name: "db", Spec: []string{line}}), "[data-loss]", w.Name+"/data", keep)
		}
		wantDenial(t, testenv.Apply(t.Context(), w.client, otherChart), "[data-loss]", "InPlaceUpdate")
		w.wantSafe(testenv.Apply(t.Context(), w.client, otherChart+"  upgrade: {chartNameChangeStrategy: InPlaceUpdate}\n", client.DryRunAll))
		w.wantSafe(w.dryRun(release{Name: "db", Version: "2.0.0", Spec: []string{"releaseName: db", "targetNamespace: " + w.Name}}))
		w.wantSafe(w.tryDelete("db"))
	})

	// No webhook is asked about a resumption.
	t.Run("a suspended release is refused the change that it would make later", func(t *testing.T) {
		w := withDatabase(t, release{Name: "db", Suspend: true})
		wantDenial(t, w.try(release{Name: "db", Suspend: true, Spec: renamed.Spec}), "[data-loss]")
	})

	t.Run("nothing to lose", func(t *testing.T) {
		w := newWriter(t).flux()
		w.apply(db)
		testenv.Must(t, w.dryRun(renamed))
		if warnings := w.warnings.Take(); len(warnings) > 0 {
			t.Error(warnings)
		}
		w.installed(db)
		testenv.Must(t, w.dryRun(renamed))
		w.wantWarning("[reinstall]", "no inventory")
		w.installed(db, claimEntry(w.Name))
		w.wantSafe(w.dryRun(renamed))
		w.storeClaim(w.ownedBy("db") + ", " + keep)
		w.wantSafe(w.dryRun(renamed))
	})

	t.Run("a waiver counts once", func(t *testing.T) {
		w := withDatabase(t, waiving(db, "data-loss"))
		wantDenial(t, w.try(waiving(renamed, "data-loss")), "[data-loss]", "data-loss=")
		w.apply(waiving(renamed, "data-loss=again"))
		w.wantWarning("[data-loss, waived]")
		// Flux has not got to it yet. Neither another edit nor the way back is a new loss.
		w.wantSafe(w.try(release{Name: "db", Version: "1.1.0", Spec: renamed.Spec}))
		w.wantSafe(w.try(db))
	})

	t.Run("a chart's name in a source", func(t *testing.T) {
		oci := release{Name: "db", OCI: true}
		w := withDatabase(t, oci)
		w.awaitCache(in)
		at := func(url string) error {
			return testenv.Apply(t.Context(), w.client, strings.Replace(fixture.Manifests(w.Name, oci), "registry.example/charts/db", url, 1), client.DryRunAll)
		}
		wantDenial(t, at("registry.example/charts/postgres"), "[data-loss]")
		w.wantSafe(at("mirror.example/db"))

		// Flux applies a release before its source.
		testenv.Must(t, testenv.Apply(t.Context(), w.client, strings.Replace(fixture.Manifests(w.Name, oci), "kind: OCIRepository, name", "kind: HelmChart, name", 1)))
		w.awaitCache(in)
		helmChart := func(chart, annotations string) error {
			return testenv.Apply(t.Context(), w.client, fmt.Sprintf(`---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, metadata: {name: db, namespace: %s, annotations: {%s}},
  spec: {interval: 1h, chart: %s, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}`, w.Name, annotations, chart))
		}
		wantDenial(t, helmChart("postgres", ""), "[data-loss]")
		w.wantSafe(helmChart("db", ""))
		wantDenial(t, helmChart("postgres", ""), "[data-loss]")
		testenv.Must(t, helmChart("postgres", "helmlatch.io/allow: data-loss"))
		wantDenial(t, helmChart("mysql", "helmlatch.io/allow: data-loss"), "[data-loss]")
	})

	t.Run("a rename", func(t *testing.T) {
		w := withDatabase(t, db)
		w.apply(release{Name: "main", Spec: []string{"releaseName: db"}})
		wantDenial(t, w.tryDelete("db"), "[data-loss]", w.Name+"/main", "flux suspend helmrelease db -n "+w.Name)
		w.apply(release{Name: "db", Suspend: true})
		w.wantSafe(w.tryDelete("db"))
		w.apply(waiving(db, "data-loss"))
		testenv.Must(t, w.tryDelete("db"))
		w.wantWarning("[data-loss, waived]")
		w.apply(db)
		w.wantSafe(w.as("system:serviceaccount:kube-system:generic-garbage-collector", "").tryDelete("db"))
		testenv.Must(t, suite.Admin.Delete(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.Name}}))
		testenv.Must(t, w.tryDelete("db"))
	})

	t.Run("which CRDs an uninstall deletes", func(t *testing.T) {
		w := newWriter(t).flux()
		w.installed(release{Name: "kilns"}, w.crdEntry())
		w.installed(release{Name: "shop"}, w.objectEntry("Kiln"))
		w.wantSafe(w.tryDelete("kilns"))
		for _, annotations := range []string{"", w.ownedBy("kilns") + ", " + keep, w.ownedBy("another")} {
			w.storeCRD(annotations)
			w.wantSafe(w.tryDelete("kilns"))
		}
		// What precedes another object is a template, whoever applied it last.
		w.installed(release{Name: "kilns"}, w.crdEntry(), w.Name+"_kilns__Service")
		wantDenial(t, w.tryDelete("kilns"), "[data-loss]", "kilns."+w.group(), w.Name+"/shop")
		wantDenial(t, w.dryRun(release{Name: "kilns", Spec: renamed.Spec}), "[data-loss]", keep)
	})

	t.Run("who uses a CRD", func(t *testing.T) {
		w := newWriter(t).flux()
		w.installed(release{Name: "kilns"}, w.crdEntry(), w.objectEntry("Kiln"))
		w.storeCRD(w.ownedBy("kilns"))
		w.installed(release{Name: "shop"}, w.objectEntry("Oven"))
		w.wantSafe(w.tryDelete("kilns"))

		manifest, err := testenv.Objects(kustomizationOf(w.Name, "plain", `"wait": false`))
		testenv.Must(t, err)
		testenv.Must(t, suite.Admin.Create(t.Context(), manifest[0]))
		w.patchStatus(manifest[0], inventoryOf(w.objectEntry("Kiln")))
		w.awaitCache(in)
		wantDenial(t, w.tryDelete("kilns"), "[data-loss]", "Kustomization "+w.Name+"/plain")
		testenv.Must(t, suite.Admin.Delete(t.Context(), manifest[0]))
		w.wantSafe(w.tryDelete("kilns"))

		w.installed(release{Name: "shop"}, w.objectEntry("Kiln"))
		shop := w.Release("shop")
		shop.Finalizers = []string{"test.example/slow"}
		testenv.Must(t, cmp.Or(suite.Admin.Update(t.Context(), shop), suite.Admin.Delete(t.Context(), shop)))
		wantDenial(t, w.tryDelete("kilns"), "uninstall is under way", "[transient]")
		testenv.Must(t, w.as("a-person", "kubectl").tryDelete("kilns"))
		kilns := w.Release("kilns")
		kilns.Labels = map[string]string{"helm.toolkit.fluxcd.io/name": "shop", "helm.toolkit.fluxcd.io/namespace": w.Name}
		testenv.Must(t, suite.Admin.Update(t.Context(), kilns))
		w.wantSafe(w.tryDelete("kilns"))
	})

	t.Run("a tenant learns nothing of another namespace", func(t *testing.T) {
		w, other := newWriter(t).tenant(), newWriter(t)
		w.installed(db, claimEntry(other.Name))
		absent := w.dryRun(renamed)
		other.storeClaim(w.ownedBy("db") + ", " + keep)
		kept := w.dryRun(renamed)
		if wantDenial(t, kept, "[data-loss]"); fmt.Sprint(absent) != kept.Error() {
			t.Errorf("the answer went from %v to %v", absent, kept)
		}
		admin := w.flux()
		admin.wantSafe(admin.dryRun(renamed))

		w.installed(release{Name: "kilns"}, w.crdEntry())
		w.storeCRD(w.ownedBy("kilns"))
		other.installed(release{Name: "shop"}, w.objectEntry("Kiln"))
		err := w.tryDelete("kilns")
		if wantDenial(t, err, "[data-loss]", "in another namespace"); strings.Contains(err.Error(), other.Name) {
			t.Error(err)
		}
	})

	t.Run("an inventory that is too large passes nothing", func(t *testing.T) {
		w := newWriter(t).flux()
		w.installed(db, strings.Split(joined(1025, w.Name+"_data-#__PersistentVolumeClaim"), ",")...)
		wantDenial(t, w.dryRun(renamed), "[data-loss]", "more claims and CRDs")

		w.installed(release{Name: "kilns"}, w.crdEntry())
		w.storeCRD(w.ownedBy("kilns"))
		w.installed(release{Name: "shop"}, append(strings.Split(joined(300, w.objectEntry("Oven#")), ","), w.objectEntry("Kiln"))...)
		wantDenial(t, w.tryDelete("kilns"), "[data-loss]", "too large to tell")
		testenv.Must(t, suite.Admin.Delete(t.Context(), w.Release("shop")))
	})
}
