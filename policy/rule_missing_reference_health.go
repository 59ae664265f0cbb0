package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
)

// mistypedHealthChecks reports the health checks that look for their object in another API group than its own.
func mistypedHealthChecks(in input) (findings []Finding) {
	k, ok := in.object.(*graph.Kustomization)
	if !ok || k.Wait || in.Inventory.Get(k.Ref()) == nil {
		return nil
	}
	for _, check := range flux.HealthChecksOf(in.Inventory.Get(k.Ref()).JSON) {
		// Flux leaves a Kustomization out of its own health check.
		if check.Ref == k.Ref() || in.undecided(check.APIVersion) || in.undecided(string(check.Kind)) {
			continue
		}
		var namesakes []*inventory.Object
		if !k.Remote {
			namesakes = in.Inventory.Namesakes(check.Ref)
		}
		// An operator may make one of Kubernetes' own objects for a custom resource, with its kind and name.
		elsewhere := len(namesakes) > 0 && strings.Contains(check.Group(), ".") &&
			!slices.ContainsFunc(namesakes, func(o *inventory.Object) bool { return o.Group() == check.Group() })
		if !check.Impossible() && !elsewhere {
			continue
		}
		fault, fix := fmt.Sprintf("in %s, which has no such object", check.APIVersion), "give it the apiVersion and the kind of the object"
		if check.APIVersion == "" {
			fault = "with no apiVersion, so Flux looks for it in apps/v1"
		}
		if len(namesakes) > 0 {
			fix = "write apiVersion: " + namesakes[0].APIVersion
		} else if flux.APIOf(check.Kind).Versions != nil {
			fix = "write apiVersion: " + flux.APIVersion(check.Kind)
		}
		f := in.finding(check.Field+"/apiVersion", fmt.Sprintf("%s has a health check on %s %s", k.Ref(), check.Ref, fault), fix, check.ID)
		f.Subject, f.Advisory = "apiVersion of "+string(check.Kind), k.Suspended || !check.Impossible() && !namesakes[0].Is(check.Kind)
		findings = append(findings, f)
	}
	return findings
}

// insteadOf returns what a Kustomization and its charts apply that a health check on an absent object may be meant
// for. Without one, or where a part of its namespace is not known, something else is likely to make the object.
func insteadOf(in input, e graph.Edge) (names []string) {
	if e.Reason != graph.HealthCheck || isFluxKind(e.Kind) || in.mayBeMade(e.Ref) || in.Inventory.Gap(in.object.Ref()) != 0 {
		return nil
	}
	if in.owned == nil {
		in.owned = map[graph.Ref][]*inventory.Object{}
		for _, o := range in.Inventory.All() {
			in.owned[o.Owner] = append(in.owned[o.Owner], o)
		}
	}
	objects := slices.Clone(in.owned[in.object.Ref()])
	for _, ref := range in.object.Common().Applies {
		if ref.Kind != graph.KindRelease {
			continue
		}
		if in.unrendered(ref) {
			return nil
		}
		objects = append(objects, in.owned[ref]...)
	}
	for _, o := range objects {
		sameKind := o.Ref().Kind == e.Kind
		if o.Hook == nil && (sameKind && (o.Namespace == e.Namespace || o.Name == e.Name) || o.ID() == e.ID && o.Group() == "apps") {
			names = append(names, o.Ref().String())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
