package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// Action is what Flux does to a release.
type Action string

// The actions.
const (
	Install   Action = "install"
	Upgrade   Action = "upgrade"
	Downgrade Action = "downgrade"
	// Reconfigure is a Helm upgrade to the same version.
	Reconfigure Action = "reconfigure"
	// Reinstall is an uninstall, and then an install.
	Reinstall Action = "reinstall"
	Uninstall Action = "uninstall"
)

// Change is what a commit does to one release.
type Change struct {
	graph.ID
	Action Action
	// From and To are versions of the chart, or ranges. They are empty where there is none, or it is not known.
	From, To string
	// Wave counts from 1, among the releases that change. It is 0 for an uninstall, since nothing orders a prune.
	Wave int
	// Dependents has the releases that wait for it, directly or not, sorted.
	Dependents []graph.ID
	// Before is the release of the base that it continues: itself, unless the HelmRelease was renamed. It is zero for an install and an uninstall.
	Before graph.ID
	// Field points at the first setting that differs, such as a key of the values. It is empty if none does.
	Field string
	// Values is set if the release's own values or valuesFrom differ. Settings has the ConfigMaps and Secrets that keep their names and give it other values.
	Values   bool
	Settings []graph.Ref
	// Reason is set for a reinstall.
	Reason *Reason
}

// Removes reports whether the change uninstalls a Helm release, for good or to install it again.
func (c Change) Removes() bool { return c.Action == Uninstall || c.Action == Reinstall }

// Versions is "1.0.0 → 2.0.0", or the one version that there is. A ? stands for one that is not known.
func (c Change) Versions() string {
	if c.From == c.To || c.Action == Install || c.Action == Uninstall {
		return cmp.Or(c.To, c.From)
	}
	return cmp.Or(c.From, "?") + " → " + cmp.Or(c.To, "?")
}

// InPlace reports whether the change is a Helm upgrade.
func (c Change) InPlace() bool {
	return c.Action == Upgrade || c.Action == Downgrade || c.Action == Reconfigure
}

// Of returns what happens to a release that the commit has, without Wave and Dependents, or nil if nothing does.
func (p *Plan) Of(id graph.ID) *Change {
	if _, known := p.changes[id]; !known {
		p.changes[id] = nil // A chart may render its own release.
		if r := p.now.Graph.Release(id); r != nil && slices.ContainsFunc(p.now.copies(r.Ref()), p.applies) {
			if change := p.change(r); !p.paused(r) || change.retargets() {
				p.changes[id] = change
			}
		}
	}
	return p.changes[id]
}

// retargets reports whether the release's own spec or chart brings about a reinstall. That counts
// at once for a suspended release, as it does at admission.
func (c *Change) retargets() bool {
	return c != nil && c.Action == Reinstall && c.Before == c.ID && c.Reason.Along == nil
}

func (p *Plan) change(r *graph.Release) *Change {
	change, old := &Change{ID: r.ID, Action: Install, To: p.now.version(r)}, p.predecessor(r)
	if old == nil {
		if p.wasUnread(p.now.Inventory.Get(r.Ref())) {
			return nil
		}
		return change
	}
	change.Before, change.From, change.Reason = old.ID, p.base.version(old), p.reinstalls(old, r)
	if change.Field = p.reconfigured(old, r); strings.HasPrefix(change.Field, "/spec/values") {
		change.Settings = p.changedSettings(old, r)
		change.Values = change.Field != "/spec/valuesFrom" || !same(field.At(old.Manifest, change.Field), field.At(r.Manifest, change.Field))
	}
	switch change.Action = p.versionStep(old, r); {
	case change.Reason != nil:
		change.Action = Reinstall
	case change.Action != "":
	case old.ID != r.ID || change.Field != "":
		change.Action = Reconfigure
	default:
		return nil
	}
	return change
}

// predecessor returns the release of the base whose Helm release r goes on with, or nil.
func (p *Plan) predecessor(r *graph.Release) *graph.Release {
	own := p.base.Graph.Release(r.ID)
	for _, old := range p.base.Graph.Managers(r.Storage()) {
		if p.now.Graph.Release(old.ID) == nil && (own == nil || p.uninstalls(old)) {
			return old
		}
	}
	return own
}

// successor is the reverse of predecessor.
func (p *Plan) successor(old *graph.Release) *graph.Release {
	if r := p.now.Graph.Release(old.ID); r != nil {
		return r
	}
	for _, r := range p.now.Graph.Managers(old.Storage()) {
		if change := p.Of(r.ID); change != nil && change.Before == old.ID {
			return r
		}
	}
	return nil
}

// Successor returns the change of the release that goes on with one of the base, or nil.
func (p *Plan) Successor(ref graph.Ref) *Change {
	if old, ok := p.base.Graph.Get(ref).(*graph.Release); ok {
		if r := p.successor(old); r != nil {
			return p.Of(r.ID)
		}
	}
	return nil
}

// uninstalls reports whether Flux deletes a HelmRelease, and with it the Helm release.
func (p *Plan) uninstalls(old *graph.Release) bool {
	return !old.Suspended && p.Deletes(old.Ref())
}

func (p *Plan) reinstalls(old, r *graph.Release) *Reason {
	if p.uninstalls(old) {
		place := graph.Place{Object: r.Ref(), Field: "/metadata/name"}
		if old.ID != r.ID {
			return &Reason{Place: place, Clause: "it names the Helm release of " + old.ID.String() + ", which is deleted"}
		}
		along := p.TakenAlong(old.Ref())
		return &Reason{Place: place, Clause: along.Clause(), Along: along}
	}
	if old.ID != r.ID { // A new HelmRelease has no history to compare with.
		return nil
	}
	from, _ := ChartName(p.base.Graph, old)
	to, place := ChartName(p.now.Graph, r)
	if was, is := p.base.Charts[old.ID].Name, p.now.Charts[r.ID].Name; was != "" && is != "" {
		from, to = was, is
	}
	reason := Reinstalls(TargetOf(old, from), TargetOf(r, to), r)
	if reason != nil && reason.OfChart {
		reason.Place = place
		if r.ChartRef != nil && (old.ChartRef == nil || *old.ChartRef != *r.ChartRef) {
			reason.Place = graph.Place{Object: r.Ref(), Field: "/spec/chartRef/name"}
		}
	}
	return reason
}

// version prefers the one that is written, since a fetched one may have a digest added.
func (s *Side) version(r *graph.Release) string {
	declared := s.Graph.Version(r)
	if declared.Exact() != nil {
		return declared.String()
	}
	return cmp.Or(r.FetchedVersion, declared.String())
}

// chartSpec returns the part of a release, or of its source, that names the chart.
func (s *Side) chartSpec(r *graph.Release) gjson.Result {
	if r.ChartRef != nil {
		return field.At(s.whole(*r.ChartRef), "/spec")
	}
	return field.At(r.Manifest, "/spec/chart/spec")
}

// versionStep returns Upgrade or Downgrade, or "" if the chart stays. Another chart whose version cannot be told is an upgrade.
func (p *Plan) versionStep(old, r *graph.Release) Action {
	from, to := p.base.Graph.Version(old), p.now.Graph.Version(r)
	was, is := p.base.chartSpec(old), p.now.chartSpec(r)
	differs := !same(was.Get("ref"), is.Get("ref")) || !same(was.Get("version"), is.Get("version"))
	if old.FetchedVersion != "" && r.FetchedVersion != "" {
		from, to = graph.DeclareTag(old.FetchedVersion), graph.DeclareTag(r.FetchedVersion)
		differs = old.FetchedVersion != r.FetchedVersion || p.edited(old, r) && is.Get("reconcileStrategy").Str == "Revision"
	} else if from.Known() && to.Known() {
		differs = !from.Set().SubsetOf(to.Set()) || !to.Set().SubsetOf(from.Set()) || !same(was.Get("ref.digest"), is.Get("ref.digest")) ||
			from.Exact() != nil && to.Exact() != nil && from.Exact().Metadata() != to.Exact().Metadata()
	} else if !was.Exists() || !is.Exists() {
		differs = from.Known() != to.Known() && was.Exists() == is.Exists()
	}
	switch a, b := lowest(from), lowest(to); {
	case !differs:
		return ""
	case a != nil && b != nil && b.LessThan(a):
		return Downgrade
	}
	return Upgrade
}

// lowest returns the first version that is declared, or nil. A range that is open at the top has none that Flux would pick.
func lowest(d graph.Declared) *semver.Version {
	if all := d.Set().Releases(); d.Exact() == nil && len(all) > 0 && all[len(all)-1].Below != nil {
		return all[0].From
	}
	return d.Exact()
}

// edited reports whether the files of a chart differ.
func (p *Plan) edited(old, r *graph.Release) bool {
	was, is := p.base.Charts[old.ID].Digest, p.now.Charts[r.ID].Digest
	return was != "" && is != "" && was != is
}

// unpackaged reports whether a chart at a path was edited in a way that Flux does not look for.
func (p *Plan) unpackaged(r *graph.Release) bool {
	old := p.base.Graph.Release(r.ID)
	if old == nil || !p.edited(old, r) || old.FetchedVersion != r.FetchedVersion || p.base.Charts[r.ID].Name != p.now.Charts[r.ID].Name {
		return false
	}
	spec := p.now.chartSpec(r)
	kind := spec.Get("sourceRef.kind").Str
	return kind != "" && kind != string(graph.KindHelmRepository) && spec.Get("reconcileStrategy").Str != "Revision" && (same(p.base.chartSpec(old), spec) || p.Of(r.ID) == nil)
}
