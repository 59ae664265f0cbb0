package apply_test

import (
	"fmt"
	"slices"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

const beta = "v2beta2"

// web is a release that is written through a version of the API.
func web(version string, needs ...string) fixture.Release {
	return fixture.Release{Name: "web", APIVersion: version, Needs: needs}
}

// betaSite is a namespace with db and cache, and the ways to write web to it.
type betaSite struct{ *kustomization }

func newBetaSite(t *testing.T) betaSite {
	k := newKustomization(t)
	testenv.Must(t, testenv.Apply(t.Context(), suite.Admin, fixture.Manifests(k.Name, fixture.Release{Name: db}, fixture.Release{Name: "cache"})))
	return betaSite{k}
}

// flux also checks that the next reconcile writes nothing.
func (s betaSite) flux(r fixture.Release) {
	s.T.Helper()
	_, err := s.reconcile(r)
	testenv.Must(s.T, err)
	version := s.Release(r.Name).ResourceVersion
	_, err = s.reconcile(r)
	testenv.Must(s.T, err)
	if s.Release(r.Name).ResourceVersion != version {
		s.T.Fatal("Flux wrote the same manifest again")
	}
}

func (s betaSite) serverSide(r fixture.Release) {
	s.T.Helper()
	testenv.Must(s.T, testenv.Apply(s.T.Context(), suite.Admin, fixture.Manifests(s.Name, r)))
}

func (s betaSite) clientSide(r fixture.Release) {
	s.T.Helper()
	testenv.Must(s.T, suite.Kubectl(s.T.Context(), fixture.Manifests(s.Name, r), "apply", "-f", "-").Err())
}

// update reads the release, sets its annotations and writes it back. The list is set only on creation.
func (s betaSite) update(r fixture.Release) {
	s.T.Helper()
	ctx, want := s.T.Context(), s.object(r)
	stored := want.DeepCopy()
	if err := suite.Admin.Get(ctx, s.Key(r.Name), stored); err != nil {
		testenv.Must(s.T, suite.Admin.Create(ctx, want))
		return
	}
	stored.SetAnnotations(want.GetAnnotations())
	testenv.Must(s.T, suite.Admin.Update(ctx, stored))
}

func (s betaSite) object(r fixture.Release) *unstructured.Unstructured {
	objects, err := testenv.Objects(fixture.Manifests(s.Name, r))
	testenv.Must(s.T, err)
	return objects[0]
}

// touch patches only an annotation, as flux reconcile does.
func (s betaSite) touch(r fixture.Release) {
	s.T.Helper()
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"reconcile.fluxcd.io/requestedAt":%q}}}`, s.Release(r.Name).ResourceVersion)
	testenv.Must(s.T, suite.Admin.Patch(s.T.Context(), s.object(r), client.RawPatch(types.MergePatchType, patch), client.FieldOwner("flux")))
}

// settle writes a release three times, and checks its list after each.
func (s betaSite) settle(write func(betaSite, fixture.Release), r fixture.Release, want ...string) {
	s.T.Helper()
	for range 3 {
		write(s, r)
		s.WantDependsOn(r.Name, want...)
	}
}

// pileUp appends three entries for db as a webhook does, which leaves the list with the owner that it had.
func (s betaSite) pileUp() {
	s.T.Helper()
	stored := s.Release("web")
	entries := stored.Spec.DependsOn
	for range 3 {
		entries = append(entries, helmv2.DependencyReference{Name: db, Namespace: s.Name})
	}
	managers := stored.ManagedFields
	stored.Spec.DependsOn = entries
	testenv.Must(s.T, suite.Admin.Update(s.T.Context(), stored))
	stored.ManagedFields = managers
	testenv.Must(s.T, suite.Admin.Update(s.T.Context(), stored))
}

func TestV2beta2Settles(t *testing.T) {
	suite.WithV2beta2(t)
	for name, apply := range map[string]func(betaSite, fixture.Release){
		"Flux": betaSite.flux, "server-side apply": betaSite.serverSide, "client-side apply": betaSite.clientSide,
	} {
		for _, own := range [][]string{nil, {"cache"}} {
			t.Run(fmt.Sprint(name, " with ", own), func(t *testing.T) {
				s := newBetaSite(t)
				for _, step := range []fixture.Release{
					web(beta, "db ^1"), web(beta, "db <2", "db >=1"), web(beta), web(beta, "db ^1"), web("v2", "db ^1"), web(beta),
				} {
					step.Needs = slices.Concat(own, step.Needs)
					s.settle(apply, step, step.Needs...)
				}
			})
		}
		t.Run(name+" keeps the user's entries", func(t *testing.T) {
			s := newBetaSite(t)
			lookalike := s.Name + "/db"
			s.settle(apply, web(beta, "db ^1"), "db ^1")
			s.settle(apply, web(beta, lookalike), db)
			s.settle(apply, web(beta, lookalike, "db ^1"), db, "db ^1")
			s.settle(apply, web(beta, lookalike, lookalike, "db ^1"), db, db, "db ^1")
			s.settle(apply, web("v2", lookalike, "db ^1"), db, "db ^1")
		})
		t.Run(name+", then patches", func(t *testing.T) {
			s, r := newBetaSite(t), web(beta, "cache", "db ^1")
			apply(s, r)
			s.settle(betaSite.touch, r, "cache", db, "db ^1")
			s.settle(apply, r, r.Needs...)
		})
	}

	t.Run("a status write leaves the managed fields", func(t *testing.T) {
		s := newBetaSite(t)
		s.flux(web(beta, "db ^1"))
		stored := s.Release("web")
		stored.Status.Failures = 1
		testenv.Must(t, suite.Admin.Status().Update(t.Context(), stored))
		fixture.WantText(t, fmt.Sprint(stored.ManagedFields), "kustomize-controller")
	})
	t.Run("update", func(t *testing.T) {
		s := newBetaSite(t)
		for _, step := range []fixture.Release{web(beta, "db ^1"), web(beta, "db >=1"), web("v2", "db >=1"), web("v2")} {
			s.settle(betaSite.update, step, step.Needs...)
		}
	})
	t.Run("update with a list", func(t *testing.T) {
		s, r := newBetaSite(t), web(beta, "cache", "db ^1")
		s.update(r)
		s.settle(betaSite.update, r, "cache", db, "db ^1")
	})
	t.Run("an update that moves the dependency to the list", func(t *testing.T) {
		s := newBetaSite(t)
		s.update(web(beta, "db ^1"))
		replaced := suite.Kubectl(t.Context(), fixture.Manifests(s.Name, web(beta, s.Name+"/db")), "replace", "-f", "-")
		testenv.Must(t, replaced.Err())
		fixture.WantText(t, replaced.Stderr, "remove it unless you wrote it")
		s.WantDependsOn("web", db)
	})

	piles := []struct {
		name        string
		write       func(betaSite, fixture.Release)
		first, next fixture.Release
		want        []string
		erased      bool
		site        betaSite
	}{
		{name: "Flux", write: betaSite.flux, first: web(beta, "db ^1"), next: web(beta, "db ^1"), want: []string{"db ^1"}},
		{name: "Flux, with no range", write: betaSite.flux, first: web(beta, "db ^1"), next: web(beta)},
		{name: "Flux, on v2", write: betaSite.flux, first: web(beta, "db ^1"), next: web("v2", "db ^1"), want: []string{"db ^1"}},
		{name: "client-side apply", write: betaSite.clientSide, first: web(beta, "db ^1"), next: web(beta, "db >=1"), want: []string{"db >=1"}},
		{name: "Flux, with erased managed fields", erased: true, write: betaSite.flux, first: web(beta, "db ^1"), next: web(beta, "db ^1"), want: []string{db, "db ^1"}},
		{name: "Flux on v2, with erased managed fields", erased: true, write: betaSite.flux, first: web(beta, "db ^1"), next: web("v2", "db ^1"), want: []string{db, "db ^1"}},
		{name: "update", write: betaSite.update, first: web(beta, "db ^1"), next: web(beta, "db ^1"), want: []string{"db ^1"}},
		{name: "update with a list", write: betaSite.update, first: web(beta, "cache", "db ^1"), next: web(beta, "db ^1"), want: []string{"cache", db, "db ^1"}},
	}
	for i := range piles {
		piles[i].site = newBetaSite(t)
	}
	unstamped, uninstalled := newBetaSite(t), newBetaSite(t)
	uninstalled.flux(web(beta, "db ^1"))
	suite.WithoutHelmlatch(t)
	uninstalled.pileUp()
	uninstalled.CLI(0, "stamp", "--cluster", "--remove")
	uninstalled.WantDependsOn("web")
	for _, p := range piles {
		p.write(p.site, p.first)
		p.site.pileUp()
		if p.erased {
			testenv.Must(t, suite.Admin.Patch(t.Context(), p.site.Release("web"), client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"managedFields":[{}]}}`))))
		}
	}
	unstamped.flux(web(beta, "cache", "db ^1"))
	suite.WithHelmlatch(t)
	unstamped.CLI(0, "stamp", "--cluster")
	unstamped.settle(betaSite.flux, web("v2", "cache", "db ^1"), "cache", "db ^1")
	for _, p := range piles {
		t.Log("entries that have piled up, then", p.name)
		p.site.settle(p.write, p.next, p.want...)
	}
}
