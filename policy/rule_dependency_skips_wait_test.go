package policy

import (
	"slices"
	"testing"
)

func TestKustomizationsThatSkipWait(t *testing.T) {
	for name, c := range map[string]struct {
		releases, kustomizations string
		want                     []string
	}{
		"once, for two dependents":    {"db", "Infra=db A;after=Infra B;after=Infra", []string{"Infra"}},
		"it waits":                    {"db", "Infra=db;wait A;after=Infra", nil},
		"it checks a release":         {"db cache", "Infra=db,cache;checks=db A;after=Infra", nil},
		"it has no release":           {"db", "Infra A=db;after=Infra", nil},
		"nothing depends on it":       {"db", "Infra=db", nil},
		"its child does not wait":     {"db", "Infra=Child;wait Child=db A;after=Infra", []string{"Infra"}},
		"waiting would be a deadlock": {"db->web web", "Infra=db A=web;after=Infra", nil},
	} {
		var got []string
		for _, f := range Check(Input{Graph: repository(t, c.releases, c.kustomizations)}) {
			if f.Rule == "dependency-skips-wait" {
				got = append(got, f.Object.Name)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
