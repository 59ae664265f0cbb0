package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

var duplicateReleaseRule = &Rule{
	ID:      "duplicate-release",
	Summary: "two HelmReleases with one Helm release name, storage namespace and target cluster",
	Explanation: "Two HelmReleases name the same Helm release, so each replaces the other's workloads, and deleting " +
		"either uninstalls both. Give one of them another releaseName or storageNamespace.",
	Direct: Deny, Batch: Warn, Severity: Error,
	checkCluster: duplicateReleases, checkWrite: duplicateByWrite,
	holds: func(other *state, f Finding) bool {
		one, another := other.Graph.Release(f.Parties[0]), other.Graph.Release(f.Parties[1])
		return one != nil && another != nil && one.Storage() == another.Storage()
	},
}

// duplicateReleases reports each manager of a Helm release but the first.
func duplicateReleases(st *state) (findings []Finding) {
	seen := map[graph.Storage]bool{}
	for o := range st.Graph.All() {
		r, ok := o.(*graph.Release)
		// Of two releases with one storage, at least one is not stored under its own ID.
		if !ok || r.StoredAs == nil || seen[r.Storage()] {
			continue
		}
		s := r.Storage()
		if seen[s] = true; st.undecided(s.String() + s.Cluster) {
			continue
		}
		managers := slices.DeleteFunc(st.Graph.Managers(s), func(m *graph.Release) bool { return m.Terminating })
		for i := 1; i < len(managers); i++ {
			findings = append(findings, duplicateOf(inputFor(st, managers[i], RuleConfig{}), managers[0]))
		}
	}
	return findings
}

// duplicateByWrite names one other manager: if there is one, that which refuses the write.
func duplicateByWrite(in input) []Finding {
	if in.write.New == nil {
		return nil
	}
	s, hidden := in.release.Storage(), in.hiddenFrom(in.release)
	others := slices.DeleteFunc(in.Graph.Managers(s), func(m *graph.Release) bool { return m.ID == in.release.ID || hidden(m.ID) })
	if len(others) == 0 {
		return nil
	}
	refusing := slices.IndexFunc(others, func(m *graph.Release) bool { return m.Namespace == in.release.Namespace && !m.Terminating })
	f, previous := duplicateOf(in, others[max(refusing, 0)]), in.previous()
	f.Advisory = refusing < 0 || previous != nil && previous.Storage() == s
	return []Finding{f}
}

func duplicateOf(in input, other *graph.Release) Finding {
	s, pair := in.release.Storage(), []graph.ID{other.ID, in.release.ID}
	slices.SortFunc(pair, graph.ID.Compare)
	message := fmt.Sprintf("%s and %s both manage the Helm release %s", in.name(pair[0]), in.name(pair[1]), s.ID)
	if s.Cluster != "" {
		message += " in the cluster of " + s.Cluster
	}
	f := in.finding("/spec/releaseName", message+", so each replaces the other's workloads",
		"give one of them another spec.releaseName or spec.storageNamespace", other.ID)
	f.Parties = pair
	for _, r := range []*graph.Release{in.release, other} {
		for _, field := range []string{"/spec/releaseName", "/spec/storageNamespace", "/spec/targetNamespace", "/spec/kubeConfig", "/metadata/name"} {
			f = f.Because(Place{Object: r.Ref(), Field: field})
		}
	}
	return f
}
