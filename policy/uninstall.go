package policy

import (
	"fmt"
	"path"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/plan"
)

// uninstall is what helm-controller does to a release after a write to it, or to the source of its chart.
type uninstall struct {
	input
	// installed is nil for a cached release that holds no claim and no CRD.
	installed *graph.Installed
	storage   graph.Storage
	// reason is set if Flux installs the release again, and heir if it is deleted and another names its Helm release.
	reason *plan.Reason
	heir   *graph.Release
}

// meant reports whether the write asks for the release to be gone.
func (u uninstall) meant() bool { return u.reason == nil && u.heir == nil }

// uninstallBy returns the uninstall that the write brings about, if any. An update of a suspended
// release counts, since no webhook is asked when that is resumed.
func uninstallBy(in input) (u uninstall, ok bool) {
	stored := in.previous()
	if stored == nil || stored.Terminating || stored.Installed == nil && stored.Deployed == "" {
		return u, false
	}
	u = uninstall{input: in, installed: stored.Installed, storage: stored.Storage()}
	if u.installed != nil {
		u.storage.ID = u.installed.Storage
	}
	if in.write.New != nil {
		u.reason = u.whyReinstalled(stored)
		return u, u.reason != nil
	}
	hidden, managers := in.hiddenFrom(stored), in.Graph.Managers(u.storage)
	if i := slices.IndexFunc(managers, func(m *graph.Release) bool { return !m.Terminating && !hidden(m.ID) }); i >= 0 {
		u.heir = managers[i]
	}
	return u, !stored.Suspended
}

// whyReinstalled compares the write with the status, as Flux does, and returns nil unless the write makes the difference.
func (u uninstall) whyReinstalled(stored *graph.Release) *plan.Reason {
	oldChart, _ := chartNameOrFolder(u.before.Graph, stored)
	newChart, certain := chartNameOrFolder(u.Graph, u.release)
	was, to := plan.TargetOf(stored, oldChart), plan.TargetOf(u.release, newChart)
	running := was
	if i := u.installed; i != nil {
		running.Storage, running.TargetNamespace = u.storage, i.Namespace
		if i.Chart != "" {
			running.Chart = i.Chart
		}
	}
	// A mirror or a folder can be named otherwise than the chart in it. If that was so before the write, it is no change.
	if oldChart == newChart && plan.Reinstalls(plan.Target{Chart: running.Chart}, plan.Target{Chart: oldChart}, stored) != nil {
		was.Chart, to.Chart = "", ""
	}
	reason := plan.Reinstalls(running, to, u.release)
	if reason == nil || to == was && plan.Reinstalls(running, was, stored) != nil {
		return nil
	}
	if reason.OfChart && !certain {
		reason.Clause = fmt.Sprintf("its chart %s is replaced by that in the folder %s, which may have another name", running.Chart, newChart)
	}
	return reason
}

// chartNameOrFolder stands in for the Chart.yaml of a chart in Git or a bucket, which admission cannot read.
func chartNameOrFolder(g *graph.Graph, r *graph.Release) (name string, certain bool) {
	if name, _ = plan.ChartName(g, r); name != "" {
		return name, true
	}
	at := field.At(r.Manifest, "/spec/chart/spec/chart").Str
	if r.ChartRef != nil {
		if source, ok := g.Get(*r.ChartRef).(*graph.Source); ok {
			at = source.ChartPath
		}
	}
	if at == "" || at == graph.Omitted || path.Ext(at) == ".tgz" { // An archive's name changes with its version.
		return "", false
	}
	return path.Base(at), false
}

// finding starts a finding whose message says what Flux does, and then more.
func (u uninstall) finding(more, fix string) Finding {
	f := u.input.finding("", fmt.Sprintf("deleting %s uninstalls it", u.release.ID), fix)
	switch {
	case u.reason != nil:
		f = reinstallOf(u.release.ID, u.release.ID, *u.reason, u.Inventory.Installed())
	case u.heir != nil:
		f.Message = fmt.Sprintf("deleting %s uninstalls the Helm release %s, although %s names it too", u.release.ID, u.storage.ID, u.name(u.heir.ID))
		f.RestsOn = []graph.ID{u.heir.ID}
	}
	f.Message, f.Fix = f.Message+more, fix
	return f
}

// avoid says how to make the write with no uninstall.
func (u uninstall) avoid() string {
	if u.reason != nil {
		return avoidReinstall(u.release.ID, u.release.ID, *u.reason, u.Inventory.Installed())
	}
	return fmt.Sprintf("to delete it with no uninstall, first run `flux suspend helmrelease %s -n %s`", u.release.Name, u.release.Namespace)
}

func reinstallByWrite(in input) []Finding {
	if u, ok := uninstallBy(in); ok && !u.meant() {
		return []Finding{u.finding("", u.avoid())}
	}
	return nil
}
