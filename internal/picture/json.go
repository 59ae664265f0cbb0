package picture

import (
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/plan"
	"github.com/helmlatch/helmlatch/internal/waits"
)

type jsonCluster struct {
	Path           string              `json:"path"`
	Releases       []jsonRelease       `json:"releases"`
	Kustomizations []jsonKustomization `json:"kustomizations"`
	Uninstalled    []jsonUninstall     `json:"uninstalled,omitempty"`
}

type jsonRelease struct {
	ID             string      `json:"id"`
	Version        string      `json:"version,omitempty"`
	Wave           int         `json:"wave"`
	Action         plan.Action `json:"action,omitempty"`
	From           string      `json:"from,omitempty"`
	Phase          string      `json:"phase,omitempty"`
	RunningVersion string      `json:"runningVersion,omitempty"`
	DependsOn      []jsonNeed  `json:"dependsOn"`
	After          []jsonAfter `json:"after"`
	AfterCut       bool        `json:"afterCut,omitempty"`
}

type jsonUninstall struct {
	ID   string `json:"id"`
	From string `json:"from,omitempty"`
}

type jsonNeed struct {
	ID      string `json:"id"`
	Version string `json:"version,omitempty"`
}

type jsonAfter struct {
	ID  string   `json:"id"`
	Via []string `json:"via"`
}

type jsonKustomization struct {
	ID        string     `json:"id"`
	DependsOn []jsonNeed `json:"dependsOn"`
	AppliedBy []string   `json:"appliedBy"`
	Releases  []string   `json:"releases"`
	WaitsFor  []string   `json:"waitsFor"`
}

func (c Cluster) json() jsonCluster {
	out := jsonCluster{Path: c.Path, Releases: []jsonRelease{}, Kustomizations: []jsonKustomization{}}
	shown, involved := map[graph.ID]bool{}, map[graph.Ref]bool{}
	for _, r := range c.Releases {
		shown[r.ID] = !r.Absent()
	}
	// Releases of one Kustomization share their ways.
	ways := map[*graph.Ref][]string{}
	for _, r := range c.Releases {
		if r.Change.Action == plan.Uninstall {
			out.Uninstalled = append(out.Uninstalled, jsonUninstall{r.String(), r.Change.From})
		}
		if r.Absent() {
			continue
		}
		release := jsonRelease{
			ID: r.String(), Version: r.Version, Wave: r.Wave, Phase: string(r.Live.Phase), RunningVersion: r.Live.Running,
			Action: r.Change.Action, From: r.Change.From, After: []jsonAfter{},
			DependsOn: lists.Map(r.own(), func(n Need) jsonNeed { return jsonNeed{n.String(), n.Range} }),
		}
		var after []waits.After
		after, release.AfterCut = c.waits.After(r.ID, afterLimit(len(c.Releases)))
		for _, a := range slices.DeleteFunc(withProviders(after, c.users[r.ID]), func(a waits.After) bool { return !shown[a.ID] || len(a.Via) == 0 }) {
			if ways[&a.Via[0]] == nil {
				ways[&a.Via[0]] = wayOf(a.Via)
				for _, ref := range a.Via {
					involved[ref] = true
				}
			}
			release.After = append(release.After, jsonAfter{a.String(), ways[&a.Via[0]]})
		}
		out.Releases = append(out.Releases, release)
	}
	for _, k := range c.graph.Kustomizations() {
		if entry := c.kustomization(k, shown); !c.focused || involved[k.Ref()] || len(entry.Releases) > 0 {
			out.Kustomizations = append(out.Kustomizations, entry)
		}
	}
	return out
}

func (c Cluster) kustomization(k *graph.Kustomization, shown map[graph.ID]bool) jsonKustomization {
	releasesAmong := func(refs []graph.Ref) []string {
		ids := []string{}
		for _, ref := range slices.SortedFunc(slices.Values(refs), graph.Ref.Compare) {
			if ref.Kind == graph.KindRelease && shown[ref.ID] {
				ids = append(ids, ref.ID.String())
			}
		}
		return slices.Compact(ids)
	}
	entry := jsonKustomization{
		ID: k.String(), AppliedBy: wayOf(c.waits.Appliers(k.Ref())),
		DependsOn: lists.Map(k.Dependencies, func(d graph.Edge) jsonNeed { return jsonNeed{ID: d.ID.String()} }),
		Releases:  releasesAmong(k.Applies), WaitsFor: releasesAmong(k.Referenced(graph.HealthCheck)),
	}
	if k.Wait {
		entry.WaitsFor = entry.Releases
	}
	return entry
}
