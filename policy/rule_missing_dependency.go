package policy

import (
	"fmt"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
)

var missingDependencyRule = &Rule{
	ID:      "missing-dependency",
	Summary: "a dependency on a HelmRelease that does not exist",
	Explanation: "A release, Kustomization or ResourceSet depends on something that does not exist, so it waits forever. " +
		"A HelmRelease cannot depend on a Kustomization. If the dependency comes from outside the manifests, list it as " +
		"external in a policy.",
	Direct: Deny, Batch: Warn, Severity: Error,
	anyKind: true,
	check: func(in input) (findings []Finding) {
		for _, e := range edgesTo(absent, in.state, in.object, visibleDependencies(in)) {
			findings = append(findings, missingDependency(in, e))
		}
		return append(findings, dependenciesBeingDeleted(in)...)
	},
}

func missingDependency(in input, e graph.Edge) Finding {
	from, to := shortName(in.object.Ref()), e.Ref.String()
	if in.release != nil {
		to = e.ID.String()
	}
	f := in.finding(e.Field+"/name", fmt.Sprintf("%s depends on %s, which does not exist", from, to), "", e.ID)
	shown := certainSlip
	switch namespace, name, joined := strings.Cut(e.Name, "/"); {
	case joined:
		f.Message = fmt.Sprintf("%s depends on %q, but a name cannot hold a namespace", from, e.Name)
		f.Fix = fmt.Sprintf("write them apart, as name: %s and namespace: %s", name, namespace)
	case in.write != nil && in.write.Batch: // Most likely it comes later in the same batch.
		f.Fix = "make sure that it is applied too"
	default:
		f.Fix, shown = explainAbsence(in, e)
	}
	// ResourceSets mostly lead to other repositories, which may have it.
	if set, ok := in.object.(*graph.ResourceSet); ok {
		f.Advisory = shown != certainSlip && in.mayBeUnread(e.Ref) || set.Suspended
	}
	f.Advisory = f.Advisory || in.mayComeFromElsewhere(e.Ref)
	return f
}

// dependenciesBeingDeleted is for admission: Flux's finalizer keeps a deleted release until it is uninstalled.
func dependenciesBeingDeleted(in input) (findings []Finding) {
	if in.write == nil {
		return nil
	}
	in.eachDependency(func(d graph.Edge, target *graph.Release) {
		if target != nil && target.Terminating {
			findings = append(findings, in.finding(d.Field+"/name", fmt.Sprintf("%s depends on %s, which is being deleted", in.release.ID, d.ID),
				"create it again once it is gone, or remove the entry", d.ID))
		}
	})
	return findings
}
