package policy

import (
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/testing/graphtest"
)

func TestEveryKindGetsTheSameAdviceOnAMissingDependency(t *testing.T) {
	for name, c := range map[string]struct{ releases, kustomizations, unmanaged, want string }{
		"a release's slip":           {"web->postgre postgres", "", "", "did you mean apps/postgres?"},
		"a Kustomization's slip":     {"", "Web;after=Postgre Postgres", "", "did you mean apps/Postgres?"},
		"a ResourceSet's slip":       {"postgres", "Web;set;after=postgre", "", "did you mean apps/postgres?"},
		"another namespace":          {"web->db data/db", "", "", "did you mean data/db?"},
		"no object suggests itself":  {"postgres->postgre", "", "", "create it"},
		"a release names the other":  {"web->infra", "infra", "", "apps/infra is a Kustomization"},
		"a Kustomization names one":  {"data/db", "Web;after=Kustomization:db", "", "data/db is a HelmRelease"},
		"Flux skips the release":     {"web->db", "", "db", "create it"},
		"it skips the Kustomization": {"", "Web;after=Infra", "Infra", "create it"},
	} {
		in := Input{Graph: graphtest.Repository(t, c.releases, c.kustomizations), Inventory: &inventory.Cluster{}}
		for _, ref := range graphtest.Refs(c.unmanaged) {
			in.Inventory.Add(inventory.Unmanaged(ref))
		}
		found := Check(in)
		if len(found) != 1 || found[0].Rule != "missing-dependency" || found[0].Severity != Error || !strings.HasPrefix(found[0].Fix, c.want) {
			t.Errorf("%s: got %#v, want an error with the fix %q", name, found, c.want)
		}
	}
}
