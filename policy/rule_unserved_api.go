package policy

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/version"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/schema"
	"github.com/helmlatch/helmlatch/internal/waits"
)

var unservedAPIRule = &Rule{
	ID:      "unserved-api",
	Summary: "an object in a version that its CRD, Flux or Kubernetes does not serve",
	Explanation: "An object has an API version that its CRD, Flux or Kubernetes does not serve, which stops its whole " +
		"release or Kustomization. Move to a served version before you upgrade what brings the CRD.",
	Severity:     Error,
	checkCluster: unservedAPIs,
}

func unservedAPIs(st *state) (findings []Finding) {
	judge := func(user graph.Ref, apis *graph.APIs) {
		if apis == nil || apis.Live {
			return
		}
		for _, use := range apis.Uses {
			if f, found := unservedAPI(st, user, apis.Cluster, use); found {
				// invalid-field reports a version that no Flux has had.
				if m := st.Inventory.Get(use.Object); m != nil && schema.Mistyped(m) {
					continue
				}
				o := st.Graph.Get(user)
				f.Advisory = f.Advisory || partial(st, user) || o != nil && o.Common().Suspended || st.mayComeFromElsewhere(use.Object)
				findings = append(findings, f)
			}
		}
	}
	judge(graph.Ref{}, st.Graph.LooseAPIs)
	for o := range st.Graph.All() {
		judge(o.Ref(), o.Common().APIs)
	}
	return findings
}

// providersOf leaves out the CRDs that Helm skips because the cluster has them already.
func providersOf(st *state, cluster string, use graph.UsedAPI) (providers []waits.Provider, served bool) {
	if st == nil { // There is no base.
		return nil, false
	}
	providers = slices.DeleteFunc(st.providers().OfKind(cluster, use.API), func(p waits.Provider) bool { return use.Preinstalled && p.InstallOnly })
	return providers, slices.ContainsFunc(providers, func(p waits.Provider) bool { return p.Serves(use.API) })
}

func unservedAPI(st *state, user graph.Ref, cluster string, use graph.UsedAPI) (f Finding, found bool) {
	providers, served := providersOf(st, cluster, use)
	earlier, wasServed := providersOf(st.before, cluster, use)
	// A CRD that upgrades leave alone stays as it was in a running cluster.
	frozen := !slices.ContainsFunc(providers, func(p waits.Provider) bool { return !p.InstallOnly })
	if len(providers) == 0 {
		return unservedByVersion(st, user, cluster, use)
	}
	if served && (!frozen || len(earlier) == 0 || wasServed) {
		return f, false
	}
	by := providers[0].By
	provider, _ := st.Graph.Get(by).(*graph.Release)
	f = unservedFinding(st, user, use, fmt.Sprint(by, served))
	f.Advisory = frozen || partial(st, by)
	if f.Causes = append(chartPlaces(provider), f.Causes...); by != (graph.Ref{}) {
		f.Related = []graph.ID{by.ID}
	}
	if served {
		f.Message += fmt.Sprintf(", which a running cluster lacks: an upgrade of %s does not replace the CRDs in its crds/", by.ID)
		f.Fix = fmt.Sprintf("set spec.upgrade.crds of %s to CreateReplace", by.ID)
		return f, true
	}

	var versions []string
	for _, p := range providers {
		if !slices.Contains(versions, p.Version) {
			versions = append(versions, p.Version)
		}
	}
	f.Advisory = f.Advisory || slices.ContainsFunc(versions, st.undecided)
	name := installer(by)
	if fetched(provider) {
		name += " " + provider.FetchedVersion
	}
	f.Message += fmt.Sprintf(", but %s serves only %s", name, list(versions, "and"))
	if frozen && wasServed {
		f.Message += "; a running cluster keeps the old CRD, and a new one will not have it"
	}
	f.Fix = moveTo(user, use.Group+"/"+slices.MaxFunc(versions, version.CompareKubeAwareVersionStrings))
	if wasServed && provider != nil {
		f.Fix += fmt.Sprintf(" first, and until then keep %s as it was", provider.ID)
	}
	return f, true
}

// unservedByVersion is for the APIs of Kubernetes, and for those of a Flux whose CRDs are not at hand.
func unservedByVersion(st *state, user graph.Ref, cluster string, use graph.UsedAPI) (f Finding, found bool) {
	var installed inventory.Flux
	if st.Inventory != nil && cluster == "" {
		installed = st.Inventory.Flux
	}
	clause, fix := "", moveTo(user, "a newer version")
	switch life := flux.LifetimeOf(use.API); {
	case use.RemovedIn > 0:
		if clause = fmt.Sprintf("which Kubernetes removed in 1.%d", use.RemovedIn); use.MayBeOlder {
			fix += "; if the cluster is older, set charts.kubeVersion in .helmlatch.yaml"
		}
	case life.Until != "" && installed.Since(life.Until) == inventory.Yes:
		clause = fmt.Sprintf("which Flux removed in %s, and the manifests install that or a newer one", life.Until)
	case life.Since != "" && installed.Since(life.Since) == inventory.No:
		clause, fix = fmt.Sprintf("which came with Flux %s, and the manifests install an older one", life.Since), "upgrade Flux first, or "+moveTo(user, "an older version")
	default:
		return f, false
	}
	f = unservedFinding(st, user, use, clause)
	f.Message, f.Fix, f.Advisory = f.Message+", "+clause, fix, use.MayBeOlder
	return f, true
}

// unservedFinding starts a finding, which check reports as one with those of the same version and cause.
func unservedFinding(st *state, user graph.Ref, use graph.UsedAPI, cause string) Finding {
	f := Finding{Object: use.Object, Field: "/apiVersion", Subject: use.GroupVersion() + "/" + use.Kind, SharedCause: use.GroupVersion() + " " + cause}
	f.Message = fmt.Sprintf("%s is written in %s", use.Object, use.GroupVersion())
	if release, ok := st.Graph.Get(user).(*graph.Release); ok {
		f.Object, f.Field, f.Causes = user, "/metadata/name", chartPlaces(release)
		f.Message = fmt.Sprintf("the chart of %s has %s in %s", user.ID, use.Object, use.GroupVersion())
	}
	return f
}

func moveTo(user graph.Ref, version string) string {
	if user.Kind == graph.KindRelease {
		return "move to a version of the chart, or to values, with " + version
	}
	return "write it in " + version
}
