package apply_test

import (
	"fmt"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

func TestVersionedFields(t *testing.T) {
	spellings := []fixture.Spelling{fixture.DependsOnVersioned, fixture.DependsOnVersion}
	commit := func(app, major string, spelling fixture.Spelling) []fixture.Release {
		releases := pair(app, major, false)
		releases[0].Spelling = spelling
		return releases
	}
	stock := newKustomization(t)
	for _, spelling := range spellings {
		stock.refuse("field not declared in schema", commit("web", "1", spelling)[0])
	}

	suite.WithVersionedFields(t)
	for _, spelling := range spellings {
		t.Run(string(spelling), func(t *testing.T) {
			inBothOrders(t, func(t *testing.T, k *kustomization, app string) {
				for _, major := range []string{"1", "2", "1"} {
					k.land(commit(app, major, spelling)...)
					want := []string{"db ^" + major + ".0.0"}
					if spelling == fixture.DependsOnVersion {
						want = append([]string{db}, want...)
					}
					k.WantDependsOn(app, want...)
				}

				k.refuse("invalid-constraint", fixture.Release{Name: app, Needs: []string{"db is immutable"}, Spelling: spelling}, fixture.Release{Name: db})
				byHand := fixture.Manifests(k.Name, commit(app, "2", spelling)[0])
				// A change to the CRD ends the cache's watch, so it may be behind.
				k.awaitRefusal(func() error { return testenv.Apply(t.Context(), suite.Admin, byHand, client.DryRunAll) })
				fixture.WantText(t, fmt.Sprint(testenv.Apply(t.Context(), suite.Admin, byHand)), "version-mismatch")

				// Moving to the annotation is the way back to the stock CRD.
				k.land(commit(app, "1", fixture.Annotation)...)
				k.WantDependsOn(app, "db ^1.0.0")
			})
		})
	}
	t.Run("an entry with no name", func(t *testing.T) {
		k := newKustomization(t)
		k.land(fixture.Release{Name: "web"})
		k.refuse("invalid-constraint", fixture.Release{Name: "web", Spec: []string{"dependsOnVersioned: [{version: '1'}]"}})
	})
}
