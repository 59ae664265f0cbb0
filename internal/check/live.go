package check

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/policy"
)

// Live names a running cluster.
type Live struct {
	// Connect is called once the manifests have been read.
	Connect func() (*rest.Config, error)
	// Name is what reports call it.
	Name string
	// Namespace, if set, is read alone where reading all is forbidden.
	Namespace string

	// client is set by load.
	client *cluster.Client
}

// load only reads.
func (l *Live) load(ctx context.Context) (*repo.Cluster, error) {
	config, err := l.Connect()
	if err != nil {
		return nil, err
	}
	if l.client, err = cluster.NewClient(config); err != nil {
		return nil, err
	}
	c := &repo.Cluster{Path: l.Name, Stored: true}
	state, err := cluster.Load(ctx, l.client, "")
	if apierrors.IsForbidden(err) && l.Namespace == "" {
		return nil, fmt.Errorf("%w; -n reads one namespace", err)
	} else if apierrors.IsForbidden(err) {
		c.OnlyNamespace = l.Namespace
		state, err = cluster.Load(ctx, l.client, l.Namespace)
	}
	if err != nil {
		return nil, err
	}
	c.Graph, c.Inventory = state.Whole()
	c.Policies, c.NamespaceLabels = state.Policies, state.NamespaceLabels
	c.Problems = append(policyProblems(state), unseen(c, state.Unlisted)...)
	return c, nil
}

func policyProblems(state *cluster.State) (problems []policy.Finding) {
	for _, o := range state.StoredPolicies {
		add := func(format string, args ...any) {
			problems = append(problems, policy.Finding{Rule: policy.IncompleteInput, Object: o.Ref, Message: "the cluster's " + o.Ref.String() + fmt.Sprintf(format, args...)})
		}
		switch {
		case o.Err == nil:
			for _, part := range o.InForce.DeadParts() {
				add(" has a part that takes no effect: %s", part)
			}
		case o.InForce == nil:
			add(" is not valid, so it was not applied: %v", repo.FaultsOf(o.Err)[0])
		default:
			add(" is not valid, so its last valid version was applied: %v", repo.FaultsOf(o.Err)[0])
		}
	}
	return problems
}

// unseen says what of a cluster could not be read.
func unseen(c *repo.Cluster, unlisted []graph.Kind) (problems []policy.Finding) {
	const shown = 10
	where := "in all namespaces"
	if c.OnlyNamespace != "" {
		where = "in " + c.OnlyNamespace
		message := fmt.Sprintf("you may not read all namespaces, so only %s was read: dependents in others were not checked", c.OnlyNamespace)
		if foreign := foreignTargets(c); len(foreign) > 0 {
			message += ", nor " + termtext.Some(foreign, shown)
		}
		problems = append(problems, policy.Finding{Rule: policy.IncompleteInput, Message: message})
	}
	var kinds, resources []string
	for _, kind := range slices.Sorted(slices.Values(unlisted)) {
		api := flux.APIOf(kind)
		kinds, resources = append(kinds, string(kind)), append(resources, strings.TrimSuffix(api.Resource+"."+api.Group, "."))
	}
	if kinds != nil {
		problems = append(problems, policy.Finding{
			Rule: policy.IncompleteInput, Message: "you may not read these kinds, so what rests on them was not checked: " + strings.Join(kinds, ", "),
			Fix: fmt.Sprintf("ask for the right to list, %s, %s", where, strings.Join(resources, ", ")),
		})
	}
	return problems
}

// foreignTargets returns what the objects of the one namespace refer to in others, sorted.
func foreignTargets(c *repo.Cluster) []string {
	targets := map[string]bool{}
	for o := range c.Graph.All() {
		for e := range o.Common().Edges() {
			if e.Namespace != c.OnlyNamespace {
				targets[e.Ref.String()] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(targets))
}
