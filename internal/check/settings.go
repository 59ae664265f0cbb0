package check

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/repo/config"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
	"github.com/helmlatch/helmlatch/policy"
)

// configure reads .helmlatch.yaml, and lays the flags over it.
func (in *Input) configure() (err error) {
	r := in.request
	if r.ConfigFile != "" {
		in.config, err = config.Load(r.ConfigFile, r.Flags, r.Paths...)
	} else {
		in.config, err = config.Find(append(slices.Clip(r.Paths), cmp.Or(r.Flags.Root, "."))[0], r.Flags)
	}
	if err != nil {
		return err
	}
	if in.config.Exists && r.ConfigFile == "" && filepath.Dir(in.config.Name) != "." {
		in.notef("using %s", in.config.Name)
	}
	in.noteEach(in.config.Unread)
	in.whole = in.config.IsWhole(r.Paths)
	return in.refuseOrNote(in.whole, slices.Concat(in.config.Absent, in.config.IdleExcludes()))
}

// listsClusters reports whether the file's clusters take the place of the arguments.
func (in *Input) listsClusters() bool { return in.whole && len(in.config.Clusters) > 0 }

func (in *Input) paths() []string {
	if in.listsClusters() {
		return in.config.Clusters
	}
	return in.request.Paths
}

// refuseOrNote reports settings that match nothing: as an error if the run has read all that they could match, and else as notes.
func (in *Input) refuseOrNote(sawAll bool, idle []error) error {
	if sawAll {
		return errors.Join(idle...)
	}
	in.noteEach(idle)
	return nil
}

func (in *Input) noteEach(errs []error) {
	for _, err := range errs {
		in.notef("note: %v", err)
	}
}

// sawAll reports whether the whole repository was read. A failed build or an unread source may hide what a setting matches.
func (in *Input) sawAll() bool {
	return in.whole && len(in.config.Unread) == 0 && !slices.ContainsFunc(in.Clusters, hasFailed)
}

// idleSources returns an error for each source that was given a folder, and that no cluster has.
func (in *Input) idleSources(clusters []*repo.Cluster, where string) (idle []error) {
	known := map[string]bool{}
	for _, c := range clusters {
		for source := range c.Visited.Sources {
			known[source.String()] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(in.config.Sources)) {
		source, _ := layout.ParseSource(name) // Rendering has refused a wrong one.
		if known[source.String()] {
			continue
		}
		cause := "matches no source " + where + suggest.Word(name, slices.Sorted(maps.Keys(known))).In(": %s")
		if _, isFlag := in.request.Flags.Sources[name]; isFlag {
			idle = append(idle, fmt.Errorf("--source %s %s", name, cause))
		} else {
			idle = append(idle, in.config.Errorf(field.Join("/sources", name), "%s", cause))
		}
	}
	return idle
}

// Policies reads those of --policy, or else those of the file. Without manifests there is no file.
func (in *Input) Policies() (all []*policy.Policy, err error) {
	origin, paths := "--policy", in.request.Flags.Policies
	if len(paths) == 0 && in.config != nil {
		origin, paths = in.config.Name+": policies", in.config.Policies
	}
	for _, path := range paths {
		policies, doubts, err := repo.Policies(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", origin, err)
		}
		for _, doubt := range doubts {
			in.notef("%s: warning: %s", doubt.Position, doubt.Message)
		}
		all = append(all, policies...)
	}
	return all, nil
}

// readBasePolicies gives the base the policies of its own files, since a commit can change those, or drop one from the configuration.
func (in *Input) readBasePolicies() {
	exported := in.base.Path
	paths := lists.Map(in.request.Flags.Policies, exported)
	name, checkout := exported(in.config.Name), "."
	if name != in.config.Name {
		checkout = exported(layout.Bounds{}.Top(in.config.Dir))
	}
	if old, err := config.Load(name, config.Flags{}, checkout); len(paths) == 0 && err == nil {
		paths = old.Policies
	}
	for _, path := range paths {
		policies, _, _ := repo.Policies(path) // What was no policy then was not in force.
		for _, c := range in.base.Clusters {
			c.GivenPolicies = append(c.GivenPolicies, policies...)
		}
	}
}
