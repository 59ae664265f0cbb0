package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/repo/config"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
	"github.com/helmlatch/helmlatch/policy"
)

// configure reads .helmlatch.yaml for some arguments, and lays the flags over it.
func (in *inputFlags) configure(cmd *cobra.Command, args []string) (err error) {
	if in.configName != "" {
		in.config, err = config.Load(in.configName, in.flags, args...)
	} else {
		in.config, err = config.Find(append(slices.Clip(args), cmp.Or(in.flags.Root, "."))[0], in.flags)
	}
	if err != nil {
		return err
	}
	if in.config.Exists && in.configName == "" && filepath.Dir(in.config.Name) != "." {
		cmd.PrintErrln(termtext.Clean("using " + in.config.Name))
	}
	for _, unread := range in.config.Unread {
		cmd.PrintErrln(termtext.Clean("note: " + unread.Error()))
	}
	in.whole = in.config.IsWhole(args)
	return refuseOrNote(cmd, in.whole, slices.Concat(in.config.Absent, in.config.IdleExcludes()))
}

// listsClusters reports whether the file's clusters take the place of the arguments.
func (in *inputFlags) listsClusters() bool { return in.whole && len(in.config.Clusters) > 0 }

func (in *inputFlags) paths(args []string) []string {
	if in.listsClusters() {
		return in.config.Clusters
	}
	return args
}

// refuseOrNote takes the entries that match nothing. They are wrong only if the run has seen all that they could match.
func refuseOrNote(cmd *cobra.Command, sawAll bool, idle []error) error {
	if sawAll {
		return errors.Join(idle...)
	}
	for _, err := range idle {
		cmd.PrintErrln(termtext.Clean("note: " + err.Error()))
	}
	return nil
}

// sawAll is false after a failed build or an unread source, which may hide what an entry is for, and is the fault to report.
func (in *inputFlags) sawAll(clusters []*repo.Cluster) bool {
	return in.whole && len(in.config.Unread) == 0 && !slices.ContainsFunc(clusters, func(c *repo.Cluster) bool {
		return slices.ContainsFunc(c.Problems, policy.Finding.Failed)
	})
}

// idleSources returns an error for each source that was given a folder, and that no cluster has.
func (in *inputFlags) idleSources(clusters []*repo.Cluster, where string) (idle []error) {
	known := map[string]bool{}
	for _, c := range clusters {
		for source := range c.Reach.Sources {
			known[source.String()] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(in.config.Sources)) {
		source, _ := layout.ParseSource(name) // Rendering has refused a wrong one.
		if known[source.String()] {
			continue
		}
		cause := "matches no source " + where + suggest.Word(name, slices.Sorted(maps.Keys(known))).In(": %s")
		if _, isFlag := in.flags.Sources[name]; isFlag {
			idle = append(idle, fmt.Errorf("--source %s %s", name, cause))
		} else {
			idle = append(idle, in.config.Errorf(field.Join("/sources", name), "%s", cause))
		}
	}
	return idle
}

// unaccepted leaves out the problems that the owner has accepted.
func (in *inputFlags) unaccepted(problems []policy.Finding) []policy.Finding {
	return slices.DeleteFunc(slices.Clone(problems), in.config.Accepts)
}

// policies reads those of --policy, or else those of the file. Without manifests there is no file.
func (in *inputFlags) policies(cmd *cobra.Command) (all []*policy.Policy, err error) {
	origin, paths := "--policy", in.flags.Policies
	if len(paths) == 0 && in.config != nil {
		origin, paths = in.config.Name+": policies", in.config.Policies
	}
	for _, path := range paths {
		policies, doubts, err := repo.Policies(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", origin, err)
		}
		printProblems(cmd, "warning", doubts)
		all = append(all, policies...)
	}
	return all, nil
}

// readBasePolicies is a load.BaseReader. A commit can drop a policy from the file, too.
func (in *inputFlags) readBasePolicies(clusters []*repo.Cluster, exported func(string) string) {
	var paths []string
	for _, path := range in.flags.Policies {
		paths = append(paths, exported(path))
	}
	name, checkout := exported(in.config.Name), "."
	if name != in.config.Name {
		checkout = exported(layout.Bounds{}.Top(in.config.Dir))
	}
	if old, err := config.Load(name, config.Flags{}, checkout); paths == nil && err == nil {
		paths = old.Policies
	}
	for _, path := range paths {
		policies, _, _ := repo.Policies(path) // What was no policy then was not in force.
		for _, c := range clusters {
			c.GivenPolicies = append(c.GivenPolicies, policies...)
		}
	}
}
