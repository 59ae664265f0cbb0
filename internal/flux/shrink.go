package flux

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unique"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
	"github.com/helmlatch/helmlatch/internal/flux/patchtext"
)

// What is kept of one stored object. docs/limits.md states these limits.
const (
	keptManifestBytes = 16 << 10
	keptLabels        = 128
	keptIntervals     = 2 * maxDependencies
	keptGateBytes     = 128 << 10
	keptFaults        = 32
	keptStatusEntries = 32
	keptEdges         = 2048
	// One Kustomization may apply a whole fleet, and a chart seldom contains many Flux objects.
	keptInventoryBytes, keptChartInventoryBytes = 1 << 20, 128 << 10
)

const bytesOfRef = 48

// Shrink drops what makes an object large, for one that is kept with all others
// of its cluster. It leaves a mark wherever a rule would have read what is gone.
func (o *Object) Shrink() {
	if o.Ref.Kind == KindNamespace { // Policies select by its labels, and a tenant must not push one out.
		return
	}
	labelsCut := o.shrinkLabels(keptLabels)
	switch node := o.Node.(type) {
	case *graph.Release:
		if node.Labels = o.Labels; labelsCut {
			node.Omitted = append(node.Omitted, "labels")
		}
		node.References = shrinkReferences(node.References, keptReferences, &node.Omitted)
		o.shrinkRelease(node)
	case *graph.ResourceSet:
		node.Dependencies = shrinkReferences(node.Dependencies, keptEdges, &node.Omitted)
		o.Status.shrink(keptInventoryBytes, &node.Omitted)
		node.Applies = o.Status.Inventory
	case *graph.Kustomization:
		node.Dependencies = keep(node.Dependencies, maxDependencies, "dependencies", &node.Omitted)
		node.References = shrinkReferences(node.References, keptEdges, &node.Omitted)
		o.Status.shrink(keptInventoryBytes, &node.Omitted)
		node.Applies, node.Settled = o.Status.Inventory, node.Settled && o.Status.Inventory != nil
		shrinkReadyExprs(node.Dependencies)
	}
}

// DropSoundPatches spares a release the judging of its patches, if a shrunk object has the same ones and no fault in them.
func (o *Object) DropSoundPatches(shrunk *Object) {
	r, judged := o.Release(), shrunk.Release()
	if r != nil && judged != nil && len(judged.Patches) == 0 && o.PostRendering.Digest != "" && o.PostRendering.Digest == shrunk.PostRendering.Digest {
		r.Patches = nil
	}
}

// keep returns the first items, and notes if there were more.
func keep[T any](items []T, limit int, what string, omitted *[]string) []T {
	if len(items) > limit {
		*omitted = append(*omitted, what)
	}
	return first(items, limit)
}

// first returns a copy, so that the rest and any spare capacity are freed.
func first[T any](items []T, limit int) []T { return slices.Clone(items[:min(len(items), limit)]) }

// shrinkLabels keeps first the labels that name an object's owner.
func (o *Object) shrinkLabels(limit int) (cut bool) {
	if len(o.Labels) <= limit {
		return false
	}
	rank := func(key string) int {
		return slices.Index([]string{HelmGroup + "/name", HelmGroup + "/namespace", KustomizeGroup + "/name",
			KustomizeGroup + "/namespace", "app.kubernetes.io/managed-by"}, key)
	}
	kept := make(map[string]string, limit)
	for _, key := range slices.SortedFunc(maps.Keys(o.Labels), func(a, b string) int { return cmp.Or(rank(b)-rank(a), cmp.Compare(a, b)) })[:limit] {
		kept[key] = o.Labels[key]
	}
	o.Labels = kept
	return true
}

func (o *Object) shrinkRelease(r *graph.Release) {
	if r.ManifestCut = len(r.Manifest) > keptManifestBytes; r.ManifestCut {
		r.Manifest = slices.Clone(cutJSON(r.Manifest, keptManifestBytes, maxCutDepth))
	}
	if r.Installed != nil && len(r.Installed.Holds) == 0 { // A write to the release brings its status along.
		r.Installed = nil
	}
	r.Patches = patchtext.Judge(r.Patches)
	// Errors come first, so that warnings cannot push one out.
	warns := func(p graph.Patch) int { return number(p.Verdict.Unjudged || p.Verdict.Fault == graph.TruncatedPatch) }
	slices.SortStableFunc(r.Patches, func(a, b graph.Patch) int { return warns(a) - warns(b) })
	r.Patches = keep(r.Patches, keptFaults, "faulty patches", &r.Omitted)
	for i := range r.Patches {
		r.Patches[i].Text = ""
	}
	if len(r.Defects) > keptFaults {
		slices.SortStableFunc(r.Defects, func(a, b graph.Defect) int {
			return number(a.Kind == graph.BadField) - number(b.Kind == graph.BadField)
		})
		r.Defects = keep(r.Defects, keptFaults, "faulty fields", &r.Omitted)
	}
	shrinkReadyExprs(r.Dependencies)

	intervals, gateBytes := 0, 0
	for i, d := range r.Dependencies {
		if d.Range == nil {
			continue
		}
		if intervals += d.Range.Set().Intervals(); intervals > keptIntervals {
			r.Dependencies[i].Range, r.Dependencies[i].RangeOmitted = nil, true
		}
	}
	for _, heading := range o.Gates {
		gateBytes += len(heading)
	}
	if intervals > keptIntervals || gateBytes > keptGateBytes {
		o.Gates, r.Omitted = nil, append(r.Omitted, "version ranges")
	}
	o.Status.shrink(keptChartInventoryBytes, &r.Omitted)
}

func number(b bool) int {
	if b {
		return 1
	}
	return 0
}

// shrinkReadyExprs drops the text of those that are too long to be compiled, and shares the entries' pointers.
func shrinkReadyExprs(entries []graph.Edge) {
	bytes, kept := 0, map[string]string{}
	for i, d := range entries {
		text, known := kept[d.ReadyExpr]
		switch {
		case known, d.ReadyExpr == "":
		case len(d.ReadyExpr) <= limits.ReadyExpr && bytes+len(d.ReadyExpr) <= limits.ReadyExprs:
			text, kept[d.ReadyExpr], bytes = d.ReadyExpr, d.ReadyExpr, bytes+len(d.ReadyExpr)
		case graph.Edge{ReadyExpr: d.ReadyExpr}.WaitsForReady():
			text = graph.Omitted + " dep.status"
		default:
			text = graph.Omitted
		}
		entries[i].ReadyExpr, entries[i].Field = text, unique.Make(d.Field).Value()
	}
}

// shrink drops an inventory whole or not at all, since a part would deny that the rest was applied.
func (s *Status) shrink(inventoryBytes int, omitted *[]string) {
	for i := range s.Inventory {
		ref := &s.Inventory[i] // Its parts are slices of a longer text.
		ref.Kind, ref.Namespace, ref.Name = unique.Make(ref.Kind).Value(), unique.Make(ref.Namespace).Value(), strings.Clone(ref.Name)
		inventoryBytes -= bytesOfRef + len(ref.Namespace) + len(ref.Name)
	}
	if inventoryBytes < 0 {
		s.Inventory, *omitted = nil, append(*omitted, "Flux objects in its inventory")
	}
	s.Conditions, s.History = first(s.Conditions, keptStatusEntries), first(s.History, keptStatusEntries)
	cutNames(&s.ObservedDigest)
	for i := range s.Conditions {
		c := &s.Conditions[i]
		cutNames(&c.Type, &c.Status, &c.Reason)
	}
	for i := range s.History {
		r := &s.History[i]
		cutNames(&r.Namespace, &r.Name, &r.Status, &r.Action, &r.ChartVersion, &r.FirstDeployed)
	}
}

func cutNames(names ...*string) {
	for _, name := range names {
		*name = limits.Cut(*name, limits.Name)
	}
}
