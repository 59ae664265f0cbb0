package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/helmlatch/helmlatch/internal/check"
	graphcmd "github.com/helmlatch/helmlatch/internal/command/graph"
	"github.com/helmlatch/helmlatch/internal/picture"
	"github.com/helmlatch/helmlatch/policy"
)

type graphCommand struct {
	input            *inputFlags
	kube             *kubeFlags
	output           *choice
	focus            []string
	cluster, implied bool
}

func newGraphCommand() *cobra.Command {
	c := &graphCommand{}
	cmd := &cobra.Command{
		Use:   "graph [PATH...|-]",
		Short: "Show the dependencies and the install order",
		Long: `Show the releases in the waves in which they install, with ranges on the edges
and faults in red. The order is that of their own dependencies, and that which
Kustomizations impose. Paths are read as check reads them. With --cluster, the
releases are those of the live cluster, and each shows how far it has rolled out.

A fault does not change the exit code: check does that.`,
		Example: `  helmlatch graph clusters/prod
  helmlatch graph --cluster -o html > graph.html
  helmlatch graph --base origin/main
  helmlatch graph --focus apps/web -o mermaid
  helmlatch graph -o dot | dot -Tsvg > graph.svg`,
		RunE: c.run,
	}
	c.input = addInputFlags(cmd).withCharts(cmd)
	c.output = addOutput(cmd, picture.Formats()...)
	cmd.Flags().BoolVar(&c.cluster, "cluster", false, "read the live cluster, not manifests")
	cmd.Flags().StringVar(&c.input.Base, "base", "", "mark the releases that change since the Git commit `REF`")
	cmd.Flags().StringSliceVar(&c.focus, "focus", nil, "show only the release `NAME`, what it needs and what needs it (repeatable)")
	cmd.Flags().BoolVar(&c.implied, "implied", false, "also draw the edges that a longer path implies")
	c.kube = addKubeFlags(cmd, "namespace for objects that have none; with --cluster, the namespace to focus on").withAllNamespaces(cmd)
	return cmd
}

func (c *graphCommand) run(cmd *cobra.Command, args []string) error {
	if c.cluster && len(args) > 0 {
		return errors.New("give paths or --cluster, not both")
	}
	if c.cluster && c.input.Base != "" {
		return errors.New("--base compares manifests: give it or --cluster, not both")
	}
	request, err := c.input.requestWith(cmd, args, c.kube, c.cluster)
	if err != nil {
		return err
	}
	input, err := check.Load(cmd.Context(), request)
	if err != nil {
		return err
	}
	defer input.Close()
	for _, cluster := range input.Clusters {
		printProblems(cmd, policy.Warning, input.Unaccepted(cluster)...)
	}
	pictures, err := graphcmd.Pictures(cmd.Context(), input, request.Live, c.focus)
	if err != nil {
		return err
	}
	return picture.Write(cmd.OutOrStdout(), c.output.value, pictures, picture.Options{ImpliedEdges: c.implied})
}
