// Package check reads manifests or a live cluster, runs the rules, and gives each finding the place where it was written.
package check

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/repo/config"
	"github.com/helmlatch/helmlatch/internal/repo/gitrev"
	"github.com/helmlatch/helmlatch/internal/repo/history"
	"github.com/helmlatch/helmlatch/policy"
)

// Result is the outcome of a check.
type Result struct {
	Clusters []Summary
	Findings []Finding
	Coverage
	// Base is the commit whose findings were left out, if any.
	Base string
	// Changes and Objects are the plan of the step from Base, cluster by cluster.
	Changes []Change
	Objects []ObjectChange
	// NoVerdict is set if the input holds HelmReleases, none was checked, and no finding is an error.
	NoVerdict error
}

// Summary says how much of a cluster was judged. Its JSON is part of the output of check.
type Summary struct {
	Path     string `json:"path"`
	Releases int    `json:"releases"`
	// Complete is false when a part could not be read or rendered.
	Complete bool `json:"complete"`
	// Skipped counts the files that are not Kubernetes objects.
	Skipped int `json:"skipped,omitempty"`
	// Accepted counts the parts that could not be rendered and that the owner has accepted.
	Accepted    int  `json:"accepted,omitempty"`
	AllAccepted bool `json:"-"`
	// Unread names the parts that could not be rendered and that get no finding unless a rule needs them.
	Unread   []string      `json:"unread,omitempty"`
	Policies []PolicyReach `json:"policies,omitempty"`
	// Webhooks is empty unless a live cluster was read.
	Webhooks cluster.Enforcement `json:"webhooks,omitempty"`
}

// Finding is a fault in one cluster. Its Position is set, unless its object is a live one.
type Finding struct {
	policy.Finding
	Cluster string
	// Also has the other ends of the fault. Only a check of a change has them.
	Also []End
	// Likewise lists the other objects that have the fault, from the same cause.
	Likewise []graph.Ref
	// StableCluster and StableFile are the cluster and the file as they are named from any working directory.
	StableCluster, StableFile string
}

// End is a place that has a part in a fault, and what is written there.
type End struct {
	Position graph.Position
	Subject  string
}

// Run checks what a request names. Faults are findings: the error is for a run that cannot be made.
func Run(ctx context.Context, r Request) (*Result, error) {
	in, err := Load(ctx, r)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	o := Options{Now: time.Now(), Config: in.config}
	if o.Policies, err = in.Policies(); err != nil {
		return nil, err
	}
	survey, err := in.survey(ctx)
	if err != nil {
		return nil, err
	}
	survey.suggestSources(in.Clusters)
	if err := in.refuseIdleAccepts(o); err != nil {
		return nil, err
	}
	bases := make([]*repo.Cluster, len(in.Clusters))
	if r.Base != "" {
		if bases, err = in.Bases(ctx); err != nil {
			return nil, err
		}
		in.readBasePolicies()
	}

	result := &Result{Base: r.Base, Coverage: survey.coverage(in.whole)}
	for i, c := range in.Clusters {
		if o.Base, o.Live = bases[i], nil; o.Base != nil {
			o.Plan, o.Reported = Compare(o.Base, c), in.unappliedFiles(c)
			result.addPlan(c.Path, o.Plan)
		}
		if c.Home == nil {
			o.Live = in.live
		}
		summary, findings := Judge(c, o)
		result.Clusters, result.Findings = append(result.Clusters, summary), append(result.Findings, mergeCauses(findings)...)
	}
	if r.Live != nil { // Then any cluster after the first is behind a kubeConfig.
		if result.Clusters[0].Webhooks, err = r.Live.client.Enforcement(ctx); err != nil {
			return nil, err
		}
	}
	result.dropMatchedElsewhere()
	result.NoVerdict = survey.requireChecked(result)
	return result, nil
}

// Bases returns what each of Clusters was at the request's Base: an empty cluster for one that is new.
func (in *Input) Bases(ctx context.Context) (bases []*repo.Cluster, _ error) {
	ref := in.request.Base
	commit, err := history.Base(ctx, ref, in.paths(), in.withProgress("rendering "+ref))
	in.request.Log.Rendered()
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	in.base = commit
	in.noteEach(in.idleSources(commit.Clusters, "at "+ref))
	for _, c := range in.Clusters {
		base, found := history.BaseOf(c, commit.Clusters)
		if !found {
			in.notef("%s has no %s: all of it is new", ref, c.Path)
		} else if base.Path != c.Path {
			in.notef("comparing %s with %s of %s, which seems to have been renamed", c.Path, base.Path, ref)
		}
		bases = append(bases, base)
	}
	for _, was := range commit.Clusters {
		if !slices.Contains(bases, was) && (in.whole || slices.Contains(bases, was.Home)) {
			in.notef("%s has the cluster %s, which is gone: what Flux deletes there was not checked", ref, was.Path)
		}
	}
	return bases, nil
}

// NameFromTop makes file names relative to the top of the work tree, which is
// how a code host looks them up, wherever the command ran.
func (r *Result) NameFromTop(ctx context.Context) {
	cwd := config.Real(".")
	top, err := gitrev.Top(ctx, ".")
	if err != nil {
		top = cwd
	}
	rename := func(p *graph.Position) {
		file := p.File
		if !filepath.IsAbs(file) {
			file = filepath.Join(cwd, file)
		}
		relative, err := filepath.Rel(top, file)
		if _, missing := os.Lstat(file); p.File != "" && missing == nil && err == nil && filepath.IsLocal(relative) {
			p.File = filepath.ToSlash(relative)
		}
	}
	for i, f := range r.Findings {
		rename(&r.Findings[i].Position)
		for j := range f.Also {
			rename(&f.Also[j].Position)
		}
	}
}
