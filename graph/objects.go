package graph

import "slices"

// Release is a HelmRelease, without its values.
type Release struct {
	Node

	// Version is what the release itself declares. With a ChartRef, the source
	// declares it instead: Graph.Version looks in the right place. References has the ChartRef too.
	Version  Declared
	ChartRef *Ref
	// Deployed is the chart version that is running, or empty.
	Deployed string
	// Installed is nil until Flux has installed it. A cache keeps it only if it holds a claim or a CRD.
	Installed *Installed

	// FetchedVersion is that of its chart, if charts are rendered and this one could be had.
	FetchedVersion string

	Terminating bool
	// GatesOff is true when the release is not held to its ranges.
	GatesOff bool
	// StaleGates is nil if it has the gate of each range, and no other.
	StaleGates *StaleGates
	// Drift is set on a stored release whose post-renderers are not in force, when the whole cluster is judged.
	Drift *Drift
	// SkipsWait lists the Helm actions, "install" and "upgrade", that do not
	// wait for the workloads.
	SkipsWait []string
	Waiter    Waiter
	// Allow lists the rules that the release asks to have waived. One with a text is RULE=DIGEST.
	Allow []string

	// StoredAs is nil where the Helm release has the release's own ID and is in this cluster. See Storage.
	StoredAs *Storage
	// LabelledBy is the Kustomization that its labels name as having applied it, if any.
	LabelledBy ID
	// Created is in Unix time, and 0 for a release that is not stored.
	Created int64

	Patches []Patch
	Defects []Defect

	// Manifest is the object as JSON, without values, status and what
	// helmlatch generated. Custom rules read it.
	Manifest []byte
	// ManifestCut is true when Omitted stands for the largest parts of Manifest.
	ManifestCut bool
}

// StaleGates is the first difference between a release's gates and its ranges.
type StaleGates struct {
	// Field is a JSON pointer to the gate or the range, and Cause a clause about it.
	Field, Cause string
	// None is true if the release has no gate at all, as is usual in a file.
	None bool
}

// Drift says why a release's post-renderers, which have a digest, are not in force.
type Drift struct{ State, Reason, Digest string }

// Waiter is how Helm waits for the objects of a release.
type Waiter uint8

const (
	// UnknownWaiter is the default of a Flux whose version or feature gates are not known.
	UnknownWaiter Waiter = iota
	// Poller waits for every object.
	Poller
	// LegacyWaiter ignores custom resources, Flux's own included.
	LegacyWaiter
)

// Omitted stands in a Manifest, or starts a ReadyExpr, in place of what was too large to keep.
const Omitted = "\x00omitted"

// Ref implements Object.
func (r *Release) Ref() Ref { return Ref{KindRelease, r.ID} }

// DependsOn reports whether r has an entry for id. A nil release has none.
func (r *Release) DependsOn(id ID) bool {
	return r != nil && slices.ContainsFunc(r.Dependencies, func(d Edge) bool { return d.ID == id })
}

// Patch is a kustomize patch of a post-renderer.
type Patch struct {
	Text string
	// Field is a JSON pointer to the text.
	Field string
	// Verdict stands in for Text where that is not kept. Nil, Text is judged.
	Verdict *PatchVerdict
	// Target is nil for a patch that names its own objects.
	Target *PatchTarget
}

// PatchTarget selects the objects of a patch, by five regular expressions and two label selectors.
type PatchTarget struct {
	Group, Version, Kind, Namespace, Name string
	AnnotationSelector, LabelSelector     string
}

// PatchVerdict says why a patch cannot work or, if Unjudged, why it was not parsed.
type PatchVerdict struct {
	Cause    string
	Unjudged bool
	Fault    PatchFault
	// Fix says what to write instead. It may be empty.
	Fix string
}

// PatchFault classifies a PatchVerdict.
type PatchFault int

const (
	// BadPatch is a text that kustomize refuses.
	BadPatch PatchFault = iota
	// BadPatchTarget is a pattern or a selector that kustomize refuses.
	BadPatchTarget
	// InapplicablePatch fails on any object that it selects, such as by a path that cannot exist.
	InapplicablePatch
	// TruncatedPatch has a part that kustomize ignores.
	TruncatedPatch
)

// Defect is a part of a release that could not be read.
type Defect struct {
	Kind DefectKind
	// Field is a JSON pointer to that part.
	Field string
	// Cause says what is wrong with it, and Fix what to write instead.
	Cause, Fix string
	// Names lists the releases that it seems to name.
	Names []ID
}

// DefectKind classifies a Defect.
type DefectKind int

const (
	// BadField is a field of the wrong shape or in the wrong place.
	BadField DefectKind = iota
	// BadConstraint is a versioned dependency that does not parse.
	BadConstraint
	// UnresolvedConstraint is a versioned dependency that holds a ${variable}.
	UnresolvedConstraint
	// DependsOnInValues is a dependsOn among the chart's values, which may be
	// a slip of indentation or the chart's own setting.
	DependsOnInValues
	// FieldInValues is a postRenderers or a valuesFrom under spec.values, which a chart may or may not read.
	FieldInValues
	// InCommonMetadata is an annotation of helmlatch's under spec.commonMetadata, where only the releases in a chart get it.
	InCommonMetadata
)

// Source is an OCIRepository or a HelmChart, which declares the version of the
// releases that refer to it, or a HelmRepository, which declares none.
type Source struct {
	Kind Kind
	Node
	Version Declared
	// Chart is the name of its chart, if the spec tells it.
	Chart string
	// ChartPath is where a HelmChart's chart lies in a source that has no names.
	ChartPath string
	// Allow lists the rules that the source asks to have waived.
	Allow []string
	// Spec is a repository's spec as JSON, with Omitted for what is very large. Custom rules read it.
	Spec []byte
}

// Ref implements Object.
func (s *Source) Ref() Ref { return Ref{s.Kind, s.ID} }

// Kustomization is a Flux Kustomization.
type Kustomization struct {
	Node
	// Wait is true when it is Ready only once all that it applies is.
	Wait bool
	// ChecksOthers is true when it has a health check on a kind that is not Flux's, such as a Deployment.
	ChecksOthers bool
	// Prune is true when it deletes what leaves its files, and PrunesWhenDeleted
	// when deleting it deletes what it has applied.
	Prune, PrunesWhenDeleted bool
	// Settled is true when it is stored, Ready and at work, and Applies is its whole inventory.
	Settled bool
	// InventoryTime is when Flux last recorded the inventory, in Unix time, or 0 if unknown.
	InventoryTime int64
	// Remote is true when it applies to another cluster.
	Remote bool
}

// Ref implements Object.
func (k *Kustomization) Ref() Ref { return Ref{KindKustomization, k.ID} }

// Source returns the source of the Kustomization's files, or the zero Ref.
func (k *Kustomization) Source() Ref {
	for _, r := range k.References {
		if r.Reason == TakesFiles {
			return r.Ref
		}
	}
	return Ref{}
}

// ResourceSet is a ResourceSet of the Flux Operator.
type ResourceSet struct {
	Node
	// Steps splits Applies by spec.steps, where those are known. Each step
	// waits until the objects of the one before are Ready.
	Steps [][]Ref
	// Wait is true when it is Ready only once its last step is.
	Wait bool
}

// Ref implements Object.
func (s *ResourceSet) Ref() Ref { return Ref{KindResourceSet, s.ID} }
