package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	deletecmd "github.com/helmlatch/helmlatch/internal/command/delete"
	"github.com/helmlatch/helmlatch/internal/command/watch"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/interrupt"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

type deleteCommand struct {
	kube                             *kubeFlags
	all, withDependents, yes, dryRun bool
	timeout                          time.Duration

	namespace string
	named     []graph.ID
	releases  releaseClient
	warnings  *warnings
}

func newDeleteCommand() *cobra.Command {
	c := &deleteCommand{}
	cmd := &cobra.Command{
		Use:   "delete NAME...",
		Short: "Delete releases, dependents first",
		Long: `Delete releases, dependents first, and wait for each to go before its
dependencies follow. A release that Kustomizations put after another goes before
that one too. It shows the order and asks before it deletes anything.

Exit codes: 0 deleted, 1 a release would lose its dependency, 2 could not run or
not confirmed, 3 timed out.`,
		Example: `  helmlatch delete web api -n apps
  helmlatch delete data/postgres --with-dependents --dry-run
  helmlatch delete --all -n staging --yes`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              c.run,
	}
	cmd.Flags().BoolVar(&c.all, "all", false, "delete every release of the namespace")
	cmd.Flags().BoolVar(&c.withDependents, "with-dependents", false, "also delete what depends on them, in any namespace")
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "show the order and delete nothing")
	cmd.Flags().DurationVar(&c.timeout, "timeout", 10*time.Minute, "how long to wait for all to go")
	c.kube = addKubeFlags(cmd, "namespace of the releases that name none")
	return cmd
}

func (c *deleteCommand) run(cmd *cobra.Command, args []string) error {
	if err := c.prepare(cmd, args); err != nil {
		return err
	}
	plan, g, err := c.plan(cmd)
	if err != nil {
		return err
	}
	if len(plan) == 0 {
		cmd.PrintErrln(termtext.Clean("there is no HelmRelease in namespace " + c.namespace))
		return nil
	}
	for _, warning := range plan.Overtaken(g) {
		c.warnings.warn(warning)
	}
	if _, err := io.WriteString(cmd.OutOrStdout(), plan.Describe(g)); err != nil || c.dryRun {
		return err
	}
	if !c.yes {
		if err := confirm(cmd, "Delete these releases, in this order?"); err != nil {
			return err
		}
		// The question may have stood for a long time.
		if now, _, err := c.plan(cmd); err != nil {
			return err
		} else if !now.Equal(plan) {
			return errors.New("the releases have changed since the order was shown, so nothing was deleted")
		}
	}
	return c.execute(cmd, plan)
}

func (c *deleteCommand) prepare(cmd *cobra.Command, args []string) (err error) {
	switch {
	case c.all == (len(args) > 0):
		return errors.New("name the releases, or pass --all for a whole namespace, but not both")
	case c.timeout <= 0:
		return errors.New("--timeout must be more than 0")
	case cmd.Flags().Changed("namespace") && c.kube.namespace == "":
		// A variable that a script forgot to set must not stand for the current namespace.
		return errors.New("--namespace is empty")
	}
	if c.namespace, err = c.kube.currentNamespace(); err != nil {
		return err
	}
	for _, arg := range args {
		id, err := watch.ParseName(arg, c.namespace)
		if err != nil {
			return err
		}
		c.named = append(c.named, id)
	}
	c.warnings = &warnings{out: cmd.ErrOrStderr()}
	c.releases, err = c.kube.releases(c.warnings)
	return err
}

func (c *deleteCommand) plan(cmd *cobra.Command) (deletecmd.Plan, *graph.Graph, error) {
	g, err := c.load(cmd.Context())
	if err != nil {
		return nil, nil, err
	}
	named := c.named
	for _, r := range g.Releases() {
		if c.all && r.Namespace == c.namespace {
			named = append(named, r.ID)
		}
	}
	plan, err := deletecmd.NewPlan(g, named, c.withDependents)
	if stranded, ok := errors.AsType[*deletecmd.StrandedError](err); ok {
		cmd.PrintErrln(termtext.CleanLines(stranded.Error()) + "\nnothing was deleted: pass --with-dependents to delete those too")
		return nil, nil, exitFindings
	}
	return plan, g, err
}

// load reads the releases, and what orders them.
func (c *deleteCommand) load(ctx context.Context) (*graph.Graph, error) {
	g := graph.New()
	only, err := c.list(ctx, g, graph.KindRelease)
	if err != nil {
		return nil, err
	} else if only != nil {
		c.warnings.warn("you may not list the releases of every namespace, so dependents were looked for only in " + strings.Join(only, ", "))
	}
	for _, kind := range []graph.Kind{graph.KindKustomization, graph.KindResourceSet} {
		switch only, err := c.list(ctx, g, kind); {
		case errors.Is(err, cluster.ErrNotServed):
		case apierrors.IsForbidden(err) || only != nil:
			c.warnings.warn(fmt.Sprintf("you may not list every %s, so the order may lack what those impose", kind))
		case err != nil:
			return nil, err
		}
	}
	g.SetSurroundings(&graph.Surroundings{ByHand: cluster.Bootstrapped(g)})
	return g, nil
}

// list adds a kind from every namespace, since a dependent can be anywhere. A tenant gets only those that were named.
func (c *deleteCommand) list(ctx context.Context, g *graph.Graph, kind graph.Kind) (only []string, err error) {
	add := func(namespace string) error {
		_, err := c.releases.List(ctx, cluster.In(kind, namespace), "", func(o *flux.Object) { g.Put(o.Node) })
		return err
	}
	if err := add(""); !apierrors.IsForbidden(err) {
		return nil, err
	}
	if c.all {
		only = append(only, c.namespace)
	}
	for _, id := range c.named {
		only = append(only, id.Namespace)
	}
	only = slices.Compact(slices.Sorted(slices.Values(only)))
	for _, namespace := range only {
		if err := add(namespace); err != nil {
			return nil, err
		}
	}
	return only, nil
}

func (c *deleteCommand) execute(cmd *cobra.Command, plan deletecmd.Plan) error {
	interrupt.TakeOver()
	ctx, cancel := context.WithTimeout(cmd.Context(), c.timeout)
	defer cancel()
	err := deletecmd.Runner{
		Releases: c.releases.writer(),
		Waiting: func(id graph.ID, reason string) {
			cmd.PrintErrln(termtext.Clean(fmt.Sprintf("waiting for %s: %s", id, reason)))
		},
		Gone: func(id graph.ID) { fmt.Fprintln(cmd.OutOrStdout(), "deleted", id) },
	}.Run(ctx, plan)
	switch {
	case err != nil && cmd.Context().Err() != nil:
		return fmt.Errorf("interrupted: %w", err)
	case err != nil && ctx.Err() != nil:
		cmd.PrintErrln(termtext.Clean(fmt.Sprintf("timed out after %s: %v", c.timeout, err)))
		return exitTimedOut
	}
	return err
}

// confirm returns nil only for a yes.
func confirm(cmd *cobra.Command, question string) error {
	cmd.PrintErr(question + " [y/N] ")
	answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // No answer is a no.
	if !strings.HasSuffix(answer, "\n") || !termtext.IsTerminal(cmd.InOrStdin()) {
		cmd.PrintErrln()
	}
	if word := strings.ToLower(strings.TrimSpace(answer)); word == "y" || word == "yes" {
		return nil
	}
	return errors.New("not confirmed, so nothing was deleted: answer y, or pass --yes")
}
