package picture

import (
	"io"

	"github.com/helmlatch/helmlatch/internal/lib/jsonout"
)

type jsonCluster struct {
	Path     string        `json:"path"`
	Releases []jsonRelease `json:"releases"`
}

type jsonRelease struct {
	ID             string     `json:"id"`
	Version        string     `json:"version,omitempty"`
	Wave           int        `json:"wave"`
	Phase          string     `json:"phase,omitempty"`
	RunningVersion string     `json:"runningVersion,omitempty"`
	DependsOn      []jsonNeed `json:"dependsOn"`
}

type jsonNeed struct {
	ID      string `json:"id"`
	Version string `json:"version,omitempty"`
}

func writeJSON(w io.Writer, clusters []Cluster, _ Options) error {
	out := struct {
		Clusters []jsonCluster `json:"clusters"`
	}{[]jsonCluster{}}
	for _, c := range clusters {
		releases := []jsonRelease{}
		for _, r := range c.Releases {
			if r.Absent() {
				continue
			}
			needs := []jsonNeed{}
			for _, n := range r.Needs {
				needs = append(needs, jsonNeed{ID: n.String(), Version: n.Range})
			}
			releases = append(releases, jsonRelease{
				ID: r.String(), Version: r.Version, Wave: r.Wave, Phase: r.Live.Phase, RunningVersion: r.Live.Running, DependsOn: needs,
			})
		}
		out.Clusters = append(out.Clusters, jsonCluster{Path: c.Path, Releases: releases})
	}
	return jsonout.Write(w, out)
}
