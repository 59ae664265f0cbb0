// Package graph chooses what the command graph draws.
package graph

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
	"github.com/helmlatch/helmlatch/internal/picture"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/rollout"
	"github.com/helmlatch/helmlatch/policy"
)

// Pictures returns a picture of each cluster that has a release in focus. live is nil for manifests.
func Pictures(ctx context.Context, input *check.Input, live *check.Live, names []string) (pictures []picture.Cluster, err error) {
	var namespace string
	if live != nil {
		namespace = live.Namespace
	} else if !slices.ContainsFunc(input.Clusters, func(c *repo.Cluster) bool { return c.HasFlux }) {
		return nil, errors.New("no Flux object could be read")
	}
	policies, err := input.Policies()
	if err != nil {
		return nil, err
	}
	focus, err := focused(input.Clusters, names, namespace)
	if err != nil {
		return nil, err
	}
	plans, err := input.Plans(ctx)
	if err != nil {
		return nil, err
	}
	var snapshot *rollout.Snapshot
	if live != nil {
		if snapshot, err = connect(ctx, live); err != nil {
			return nil, err
		}
	}
	for i, c := range input.Clusters {
		if focus != nil && len(focus[i]) == 0 {
			continue
		}
		findings := policy.Check(check.RulesInput(c, check.Options{Policies: policies, Now: time.Now()}))
		in := picture.Input{Path: c.Path, Graph: c.Graph, Findings: findings, Focus: focus[i], Live: snapshot}
		if plans != nil {
			in.Changes = plans[i].Changes
		}
		pictures = append(pictures, picture.New(in))
	}
	if snapshot != nil {
		err = snapshot.Err()
	}
	return pictures, err
}

func connect(ctx context.Context, live *check.Live) (*rollout.Snapshot, error) {
	config, err := live.Connect()
	if err != nil {
		return nil, err
	}
	cluster, _, err := rollout.Connect(ctx, config)
	return rollout.NewSnapshot(cluster, rollout.Question{}), err
}

// focused returns the releases to focus on by the index of their cluster, or nil for the whole of each.
// A bare name is that of any namespace, unless one is given.
func focused(clusters []*repo.Cluster, names []string, namespace string) (map[int][]graph.ID, error) {
	wanted := lists.Map(names, func(name string) graph.ID { return rollout.SplitName(name, namespace) })
	if len(wanted) == 0 && namespace == "" {
		return nil, nil
	}
	if len(wanted) == 0 {
		wanted = []graph.ID{{Namespace: namespace}}
	}

	focus := map[int][]graph.ID{}
	for _, want := range wanted {
		var others []graph.ID
		found := false
		for i, c := range clusters {
			for _, r := range c.Graph.Releases() {
				if (want.Namespace == "" || want.Namespace == r.Namespace) && (want.Name == "" || want.Name == r.Name) {
					focus[i], found = append(focus[i], r.ID), true
				}
				others = append(others, r.ID)
			}
		}
		if !found && want.Name == "" {
			return nil, fmt.Errorf("there is no release in namespace %s", want.Namespace)
		} else if !found {
			return nil, fmt.Errorf("--focus: there is no release %s%s", want, suggest.Among(want, others).In(" (%s)"))
		}
	}
	return focus, nil
}
