package graph

import "slices"

// Object is a *Release, a *Source, a *Kustomization or a *ResourceSet. An object
// must not be changed once it is in a Graph.
type Object interface {
	Ref() Ref
}

// Release is a HelmRelease, without its values.
type Release struct {
	ID
	Labels map[string]string

	// Dependencies holds an element for each entry that the user wrote, so it
	// can name one release several times.
	Dependencies []Dependency

	// Version is what the release itself declares. With a ChartRef, the source
	// declares it instead: Graph.Version looks in the right place.
	Version  Declared
	ChartRef *Ref
	// Deployed is the chart version that is running, or empty.
	Deployed string

	// References has its valuesFrom, and the source of its chart unless that is the ChartRef.
	References []Reference
	// Applies lists what its chart creates that others wait for, such as releases.
	Applies []Ref
	// ValuesDigest changes when its values do. It is empty unless two commits are compared.
	ValuesDigest string
	// Chart is nil unless charts are rendered, and APIs is nil while they are not known.
	Chart *Chart
	APIs  *APIs

	Suspended   bool
	Terminating bool
	// GatesOff is true when the release is not held to its ranges.
	GatesOff bool
	// SkipsWait lists the Helm actions, "install" and "upgrade", that do not
	// wait for the workloads.
	SkipsWait []string
	// Allow lists the rules that the release asks to have waived.
	Allow []string

	// StoredAs is nil where the Helm release has the release's own ID and is in this cluster. See Storage.
	StoredAs *Storage
	// LabelledBy is the Kustomization that its labels name as having applied it, if any.
	LabelledBy ID
	// Created is in Unix time, and 0 for a release that is not stored.
	Created int64
	// NeverPruned is true when a label or an annotation keeps Flux from deleting it.
	NeverPruned bool

	Patches []Patch
	Defects []Defect

	// Manifest is the object as JSON, without values, status and what
	// helmlatch generated. Custom rules read it.
	Manifest []byte
	// ManifestCut is true when Omitted stands for the largest parts of Manifest.
	ManifestCut bool
	// Omitted names what else a stored release has more of than is kept, such as "labels".
	Omitted []string
}

// Omitted stands in a Manifest, or starts a ReadyExpr, in place of what was too large to keep.
const Omitted = "\x00omitted"

// Ref implements Object.
func (r *Release) Ref() Ref { return Ref{KindRelease, r.ID} }

// Needs returns the releases that r depends on, sorted, each once.
func (r *Release) Needs() []ID {
	ids := make([]ID, len(r.Dependencies))
	for i, d := range r.Dependencies {
		ids[i] = d.ID
	}
	slices.SortFunc(ids, ID.Compare)
	return slices.Compact(ids)
}

// DependsOn reports whether r has an entry for id. A nil release has none.
func (r *Release) DependsOn(id ID) bool {
	return r != nil && slices.ContainsFunc(r.Dependencies, func(d Dependency) bool { return d.ID == id })
}

// Dependency is one entry of a list of dependencies.
type Dependency struct {
	ID
	// Range is nil when any version will do.
	Range *Range
	// RangeOmitted is true when it has a range that was not kept.
	RangeOmitted bool
	// ReadyExpr is the user's own CEL expression, if any.
	ReadyExpr string
	// Field is a JSON pointer to the entry. It continues into the YAML of an
	// annotation.
	Field string
}

// Patch is a kustomize patch of a post-renderer.
type Patch struct {
	Text      string
	HasTarget bool
	// Field is a JSON pointer to the text.
	Field string
	// Verdict stands in for Text where that is not kept. Nil, Text is judged.
	Verdict *PatchVerdict
	// Target may be nil even if HasTarget, and is then not judged.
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
	// PostRenderersInValues is a postRenderers under spec.values, which a chart may or may not read.
	PostRenderersInValues
	// InCommonMetadata is an annotation of helmlatch's under spec.commonMetadata, where only the releases in a chart get it.
	InCommonMetadata
)

// Source is an OCIRepository or a HelmChart, which declares the version of the
// releases that refer to it, or a HelmRepository, which declares none.
type Source struct {
	Kind Kind
	ID
	Version Declared
	// References has the source of a HelmChart.
	References []Reference
	// Allow lists the rules that the source asks to have waived.
	Allow []string
	// Spec is a repository's spec as JSON, with Omitted for what is very large. Custom rules read it.
	Spec []byte
}

// Ref implements Object.
func (s *Source) Ref() Ref { return Ref{s.Kind, s.ID} }

// Kustomization is a Flux Kustomization.
type Kustomization struct {
	ID
	// Dependencies name other Kustomizations.
	Dependencies []Dependency
	// Wait is true when it is Ready only once all that it applies is.
	Wait bool
	// HealthChecks lists the releases and Kustomizations that it waits for
	// when Wait is false.
	HealthChecks []Ref
	// References has its sourceRef, its substituteFrom and, when Wait is false,
	// its health checks on namespaced kinds, with their namespaces as written.
	References []Reference
	// ChecksOthers is true when it has a health check on a kind that is not Flux's, such as a Deployment.
	ChecksOthers bool
	// Applies lists the Flux objects that it applies, and what else others refer to.
	Applies   []Ref
	Prune     bool
	Suspended bool
	// PrunesWhenDeleted is true when deleting it deletes what it has applied, and
	// NeverPruned when a label or an annotation keeps Flux from deleting it.
	PrunesWhenDeleted, NeverPruned bool
	// Settled is true when it is stored, Ready and at work, and Applies is its whole inventory.
	Settled bool
	// InventoryTime is when Flux last recorded the inventory, in Unix time, or 0 if unknown.
	InventoryTime int64
	// Remote is true when it applies to another cluster.
	Remote bool
	// APIs is nil while they are not known.
	APIs *APIs
	// Omitted names what a stored Kustomization has more of than is kept.
	Omitted []string
}

// Ref implements Object.
func (k *Kustomization) Ref() Ref { return Ref{KindKustomization, k.ID} }
