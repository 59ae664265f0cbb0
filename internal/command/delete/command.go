package delete

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// Command says what to delete, and where to talk to the user.
type Command struct {
	Named []graph.ID
	// All adds every release of Namespace.
	All                         bool
	Namespace                   string
	WithDependents, Yes, DryRun bool
	Timeout                     time.Duration

	*termtext.Console

	releases dynamic.NamespaceableResourceInterface
	client   *cluster.Client
}

// Run shows the order, asks, and deletes.
func (c *Command) Run(ctx context.Context, config *rest.Config) (err error) {
	config.WarningHandler = c.Console
	if c.client, err = cluster.NewClient(config); err != nil {
		return err
	}
	writer, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	plan, g, err := c.plan(ctx)
	if err != nil {
		return err
	}
	if len(plan) == 0 {
		c.Notef("there is no HelmRelease in namespace %s", c.Namespace)
		return nil
	}
	c.Warn(plan.Overtaken(g)...)
	if _, err := io.WriteString(c.Out, plan.Describe(g)); err != nil || c.DryRun {
		return err
	}
	if !c.Yes {
		if err := c.confirm(ctx, plan); err != nil {
			return err
		}
	}
	c.releases = writer.Resource(c.client.Resource(graph.KindRelease))
	return c.execute(ctx, plan)
}

// confirm returns nil only for a yes.
func (c *Command) confirm(ctx context.Context, plan Plan) error {
	fmt.Fprint(c.Err, "Delete these releases, in this order? [y/N] ")
	answer, _ := bufio.NewReader(c.In).ReadString('\n') // No answer is a no.
	if !strings.HasSuffix(answer, "\n") || !termtext.IsTerminal(c.In) {
		fmt.Fprintln(c.Err)
	}
	if word := strings.ToLower(strings.TrimSpace(answer)); word != "y" && word != "yes" {
		return errors.New("not confirmed, so nothing was deleted: answer y, or pass --yes")
	}
	// The question may have stood for a long time.
	now, _, err := c.plan(ctx)
	if err == nil && !slices.EqualFunc(now, plan, slices.Equal) {
		return errors.New("the releases have changed since the order was shown, so nothing was deleted")
	}
	return err
}

func (c *Command) plan(ctx context.Context) (Plan, *graph.Graph, error) {
	g, err := c.load(ctx)
	if err != nil {
		return nil, nil, err
	}
	named := c.Named
	for _, r := range g.Releases() {
		if c.All && r.Namespace == c.Namespace {
			named = append(named, r.ID)
		}
	}
	plan, err := NewPlan(g, named, c.WithDependents)
	return plan, g, err
}

// load reads the releases, and what orders them.
func (c *Command) load(ctx context.Context) (*graph.Graph, error) {
	g := graph.New()
	only, err := c.list(ctx, g, graph.KindRelease)
	if err != nil {
		return nil, err
	} else if only != nil {
		c.Warn("you may not list the releases of every namespace, so dependents were looked for only in " + strings.Join(only, ", "))
	}
	for _, kind := range []graph.Kind{graph.KindKustomization, graph.KindResourceSet} {
		switch only, err := c.list(ctx, g, kind); {
		case errors.Is(err, cluster.ErrNotServed):
		case apierrors.IsForbidden(err) || only != nil:
			c.Warn(fmt.Sprintf("you may not list every %s, so the order may lack what those impose", kind))
		case err != nil:
			return nil, err
		}
	}
	g.ByHand = cluster.Bootstrapped(g)
	return g, nil
}

// list adds the objects of a kind from every namespace, since a dependent can be anywhere.
// If that is forbidden, it reads only the namespaces that were named, and returns those.
func (c *Command) list(ctx context.Context, g *graph.Graph, kind graph.Kind) (only []string, err error) {
	add := func(namespace string) error {
		_, err := c.client.List(ctx, cluster.In(kind, namespace), "", func(o *flux.Object) { g.Put(o.Node) })
		return err
	}
	if err := add(""); !apierrors.IsForbidden(err) {
		return nil, err
	}
	only = lists.Map(c.Named, func(id graph.ID) string { return id.Namespace })
	if c.All {
		only = append(only, c.Namespace)
	}
	only = slices.Compact(slices.Sorted(slices.Values(only)))
	for _, namespace := range only {
		if err := add(namespace); err != nil {
			return nil, err
		}
	}
	return only, nil
}
