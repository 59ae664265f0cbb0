// Package graph chooses what the command graph draws.
package graph

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/check"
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
	for i, c := range input.Clusters {
		if focus != nil && len(focus[i]) == 0 {
			continue
		}
		findings := policy.Check(check.RulesInput(c, check.Options{Policies: policies, Now: time.Now()}))
		in := picture.Input{Path: c.Path, Graph: c.Graph, Findings: findings, Focus: focus[i]}
		if plans != nil {
			in.Changes = plans[i].Changes
		}
		if live != nil {
			if in.Live, err = connectAndRead(ctx, live, c.Graph); err != nil {
				return nil, err
			}
		}
		pictures = append(pictures, picture.New(in))
	}
	return pictures, nil
}

func connectAndRead(ctx context.Context, live *check.Live, g *graph.Graph) (map[graph.ID]picture.Live, error) {
	config, err := live.Connect()
	if err != nil {
		return nil, err
	}
	cluster, _, err := rollout.Connect(ctx, config)
	if err != nil {
		return nil, err
	}
	return picture.ReadLive(cluster, g)
}

// focused returns the releases to focus on by the index of their cluster, or nil for the whole of each.
// A bare name is that of any namespace, unless one is given.
func focused(clusters []*repo.Cluster, names []string, namespace string) (map[int][]graph.ID, error) {
	var wanted []graph.ID
	for _, name := range names {
		id := graph.ID{Namespace: namespace, Name: name}
		if before, after, ok := strings.Cut(name, "/"); ok {
			id = graph.ID{Namespace: before, Name: after}
		}
		wanted = append(wanted, id)
	}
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
