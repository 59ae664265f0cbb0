//go:build flux

package flux_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/charttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

const (
	claimManifest = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`
	// Nothing binds a claim here, or removes its finalizer.
	noWaits   = "install: {disableWait: true}, uninstall: {disableWait: true}"
	keepAll   = "postRenderers: [{kustomize: {patches: [{target: {name: '.*'}, patch: '{kind: Any, metadata: {name: any, annotations: {helm.sh/resource-policy: keep}}}'}]}}]"
	inPlace   = "upgrade: {disableWait: true, chartNameChangeStrategy: InPlaceUpdate}"
	keepsData = "helm.sh/resource-policy: keep"
)

// stateful is a repo whose Helm repository has the charts db and postgres, with a claim; kilns,
// with a templated CRD; ovens, with that CRD in crds/; and shop, with an object of it.
type stateful struct{ repo }

func newStateful(t *testing.T) stateful {
	t.Parallel()
	r := stateful{newRepo(t)}
	crd := charttest.CRD(r.group(), "Kiln", "v1")
	for name, file := range map[string][]string{
		"db": {"templates/claim.yaml", claimManifest}, "postgres": {"templates/claim.yaml", claimManifest},
		"kilns": {"templates/crd.yaml", crd}, "ovens": {"crds/crd.yaml", crd}, "shop": {"templates/kiln.yaml", r.kiln("{{ .Release.Name }}")},
	} {
		files := chartFiles(name, "1.0.0")
		files[name+"/"+file[0]] = file[1]
		flux.sources.publish(chart{r.Name, name, "1.0.0"}, publication{files: files})
	}
	return r
}

func (r stateful) group() string { return r.Name + ".example.com" }

func (r stateful) kiln(name string) string {
	return fmt.Sprintf("---\napiVersion: %s/v1\nkind: Kiln\nmetadata:\n  name: %s\n  namespace: %s\n", r.group(), name, r.Name)
}

func (r stateful) release(name, chartName string, spec ...string) string {
	if !slices.Contains(spec, inPlace) {
		spec = append(spec, "upgrade: {disableWait: true}")
	}
	if chartName != "" {
		spec = append(spec, "chart: {spec: {chart: "+chartName+", version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}")
	}
	return fmt.Sprintf("---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %s, namespace: %s}, spec: {interval: 1h, %s, %s}}\n",
		name, r.Name, noWaits, strings.Join(spec, ", "))
}

func annotated(manifest, waiver string) string {
	return strings.Replace(manifest, "metadata: {", fmt.Sprintf("metadata: {annotations: {helmlatch.io/allow: %q}, ", waiver), 1)
}

func (r stateful) send(manifests ...string) string {
	return r.pushFiles(map[string]string{"all.yaml": strings.Join(manifests, "") + fixture.ChartRepository(r.Name)})
}

// land commits the manifests, and waits until just the named releases are left, and are Ready.
func (r stateful) land(names string, manifests ...string) {
	r.T.Helper()
	r.awaitLanded(r.send(manifests...), names)
}

func (r stateful) awaitLanded(sha, names string) {
	r.T.Helper()
	testenv.Eventually(r.T, func() error {
		if status, left := r.kustomization().Status, r.Releases(); status.LastAppliedRevision != gitRevision(sha) || len(left) != len(strings.Fields(names)) {
			return fmt.Errorf("there are %d releases, and %v", len(left), status.Conditions)
		}
		return nil
	})
	for _, name := range strings.Fields(names) {
		r.awaitReady(name, "1.0.0")
	}
}

// refuse commits the manifests, and returns the commit and what Flux reports of its denial.
func (r stateful) refuse(manifests ...string) (sha, denial string) {
	r.T.Helper()
	sha = r.send(manifests...)
	testenv.Eventually(r.T, func() error {
		status := r.kustomization().Status
		if denial = fmt.Sprint(status.Conditions); status.LastAttemptedRevision != gitRevision(sha) || !strings.Contains(denial, "[data-loss]") {
			return fmt.Errorf("the commit is not refused: %s", denial)
		}
		return nil
	})
	return sha, denial
}

// uid is empty for an object that is absent or is being deleted.
func (r stateful) uid(apiVersion, kind, name string) types.UID {
	o := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}}
	testenv.Must(r.T, client.IgnoreNotFound(flux.Admin.Get(r.T.Context(), r.Key(name), o)))
	if o.DeletionTimestamp != nil {
		return ""
	}
	return o.UID
}

// survives returns a check that an object is still the one that it is now.
func (r stateful) survives(apiVersion, kind, name string) func() {
	was := r.uid(apiVersion, kind, name)
	return func() {
		r.T.Helper()
		if now := r.uid(apiVersion, kind, name); now != was || was == "" {
			r.T.Fatalf("the UID of the %s %s went from %q to %q", kind, name, was, now)
		}
	}
}

func (r stateful) claimSurvives() func() { return r.survives("v1", "PersistentVolumeClaim", "data") }

func (r stateful) awaitInstalled(name, releaseName, chartName string) {
	r.T.Helper()
	r.await(name, "installed as "+releaseName+" from "+chartName, func(release *helmv2.HelmRelease) bool {
		latest := release.Status.History.Latest()
		return latest != nil && latest.Name == releaseName && latest.ChartName == chartName && latest.Status == "deployed"
	})
}

var suspendAdvice = regexp.MustCompile("`flux suspend helmrelease (\\S+) -n (\\S+)`")

// suspendAsTold does what the command in a denial does.
func (r stateful) suspendAsTold(denial string) {
	r.T.Helper()
	named := suspendAdvice.FindStringSubmatch(denial)
	if named == nil {
		r.T.Fatalf("no advice to suspend in: %s", denial)
	}
	release := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Name: named[1], Namespace: named[2]}}
	testenv.Must(r.T, flux.Admin.Patch(r.T.Context(), release, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"suspend":true}}`)), client.FieldOwner("flux")))
}

func TestNoCommitDeletesDataBySurprise(t *testing.T) {
	flux.WithHelmlatch(t)

	t.Run("a rename, and then a suspension", func(t *testing.T) {
		r := newStateful(t)
		r.land("db", r.release("db", "db"))
		survives := r.claimSurvives()
		sha, denial := r.refuse(r.release("main", "db", "releaseName: db"))
		fixture.WantText(t, denial, "PersistentVolumeClaim "+r.Name+"/data")
		survives()
		r.suspendAsTold(denial)
		r.awaitLanded(sha, "main")
		survives()
	})

	t.Run("a new releaseName, and then a kept claim", func(t *testing.T) {
		r := newStateful(t)
		r.land("db", r.release("db", "db"))
		survives := r.claimSurvives()
		_, denial := r.refuse(r.release("db", "db", "releaseName: main"))
		fixture.WantText(t, denial, keepsData, "post-renderer")
		survives()
		r.land("db", r.release("db", "db", keepAll))
		r.land("db", r.release("db", "db", keepAll, "releaseName: main"))
		r.awaitInstalled("db", "main", "db")
		survives()
	})

	t.Run("a claim that is kept by hand, and then a waiver", func(t *testing.T) {
		r := newStateful(t)
		r.land("db", r.release("db", "db"))
		testenv.Must(t, flux.Kubectl(t.Context(), "", "annotate", "pvc", "data", "-n", r.Name, "helm.sh/resource-policy=keep").Err())
		renamed := r.release("db", "db", "releaseName: main")
		_, denial := r.refuse(renamed)
		fixture.WantText(t, denial, "by hand", "helmlatch.io/allow: data-loss")
		r.send(annotated(renamed, "data-loss"))
		testenv.Eventually(t, func() error {
			if uid := r.uid("v1", "PersistentVolumeClaim", "data"); uid != "" {
				return fmt.Errorf("the uninstall has spared the claim %s", uid)
			}
			return nil
		})
	})

	t.Run("a new chart name, and then an update in place", func(t *testing.T) {
		r := newStateful(t)
		r.land("db", r.release("db", "db"))
		survives := r.claimSurvives()
		_, denial := r.refuse(r.release("db", "postgres"))
		fixture.WantText(t, denial, "chartNameChangeStrategy: InPlaceUpdate")
		survives()
		r.land("db", r.release("db", "postgres", inPlace))
		r.awaitInstalled("db", "db", "postgres")
		survives()
	})

	t.Run("a new chart name in an OCIRepository, and then a kept claim", func(t *testing.T) {
		r := newStateful(t)
		source := func(name string) string {
			return fmt.Sprintf("---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: chart, namespace: %s}, "+
				"spec: {interval: 1h, url: 'oci://registry.example/%s', ref: {tag: 1.0.0}}}\n", r.Name, name)
		}
		const chartRef = "chartRef: {kind: OCIRepository, name: chart}"
		r.land("db", r.release("db", "", chartRef), source("db"))
		survives := r.claimSurvives()
		_, denial := r.refuse(r.release("db", "", chartRef), source("postgres"))
		fixture.WantText(t, denial, keepsData)
		survives()
		r.land("db", r.release("db", "", chartRef, keepAll), source("db"))
		r.land("db", r.release("db", "", chartRef, keepAll), source("postgres"))
		r.awaitInstalled("db", "db", "postgres")
		survives()
	})

	t.Run("a CRD chart in use, and then its users first", func(t *testing.T) {
		r := newStateful(t)
		r.land("kilns shop", r.release("kilns", "kilns"), r.release("shop", "shop"))
		survives := r.survives(r.group()+"/v1", "Kiln", "shop")
		_, denial := r.refuse(r.release("shop", "shop"))
		fixture.WantText(t, denial, "kilns."+r.group(), r.Name+"/shop", "remove those users first")
		survives()
		r.land("")
	})

	t.Run("a chart whose CRD is in crds/", func(t *testing.T) {
		r := newStateful(t)
		r.land("ovens shop", r.release("ovens", "ovens"), r.release("shop", "shop"))
		survives := r.survives(r.group()+"/v1", "Kiln", "shop")
		r.land("shop", r.release("shop", "shop"))
		survives()
	})

	// Flux prunes in reverse name order, so one user goes before the provider and one after it.
	t.Run("a provider with all its users", func(t *testing.T) {
		r := newStateful(t)
		all := r.release("a", "shop") + r.release("kilns", "kilns") + r.release("z", "shop") + r.release("db", "db")
		r.land("a kilns z db", all)
		r.land("a kilns z db", all, r.kiln("plain"))
		r.land("")
	})

	t.Run("a Kustomization that is deleted with a provider and its user", func(t *testing.T) {
		r := newStateful(t)
		r.land("kilns", r.release("kilns", "kilns"))
		r.land("kilns", r.release("kilns", "kilns"), r.kiln("plain"))
		testenv.Must(t, flux.Admin.Delete(t.Context(), r.kustomization()))
		r.awaitNoReleases()
	})

	t.Run("a bootstrap, a restore and the namespace's deletion", func(t *testing.T) {
		r := newStateful(t)
		const names = "db kilns shop"
		all := r.release("db", "db") + r.release("kilns", "kilns") + r.release("shop", "shop")
		r.land(names, all)
		claim, kiln := r.claimSurvives(), r.survives(r.group()+"/v1", "Kiln", "shop")

		// The releases go, and come back with no status, over what Helm has stored.
		for _, name := range strings.Fields(names) {
			r.suspendAsTold(fmt.Sprintf("`flux suspend helmrelease %s -n %s`", name, r.Name))
		}
		r.land("")
		r.land(names, all)
		claim()
		kiln()

		// No namespace controller runs here. It would go by name, so the provider before its user.
		testenv.Must(t, flux.Admin.Delete(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.Name}}))
		for _, name := range strings.Fields(names) {
			testenv.Must(t, flux.Admin.Delete(t.Context(), r.Release(name)))
		}
	})
}

func (r repo) awaitNoReleases() {
	r.T.Helper()
	testenv.Eventually(r.T, func() error {
		if left := r.Releases(); len(left) > 0 {
			return fmt.Errorf("%s is left, with %v", left[0].Name, left[0].Status.Conditions)
		}
		return nil
	})
}
