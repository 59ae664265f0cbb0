package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/helmlatch/helmlatch/internal/cluster"
	stampcmd "github.com/helmlatch/helmlatch/internal/command/stamp"
	"github.com/helmlatch/helmlatch/internal/lib/interrupt"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/policy"
)

type stampCommand struct {
	kube                           *kubeFlags
	output                         *choice
	cluster, write, remove, dryRun bool
}

func newStampCommand() *cobra.Command {
	c := &stampCommand{}
	cmd := &cobra.Command{
		Use:   "stamp [FILE...|-]",
		Short: "Add gates and digests to files or to stored releases",
		Long: `Print manifests as the mutating webhook would store them: with a gate for each
version range, and the digest of the post-renderers. With no file, read standard input.

With --cluster, stamp the stored releases of every namespace, or of the one in -n.

Exit codes: 0 fine, 1 a release has a range or field that is not valid, 2 could not run.`,
		Example: `  kustomize build apps | helmlatch stamp
  helmlatch stamp --write apps/web/release.yaml
  helmlatch stamp --cluster --dry-run
  helmlatch stamp --cluster --remove`,
		RunE: c.run,
	}
	c.output = addOutput(cmd, "yaml", "json")
	cmd.Flags().BoolVar(&c.cluster, "cluster", false, "change the releases stored in the cluster")
	cmd.Flags().BoolVarP(&c.write, "write", "w", false, "change the files in place")
	cmd.Flags().BoolVar(&c.remove, "remove", false, "strip all that helmlatch generated")
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "with --cluster or --write, say what would change and change nothing")
	c.kube = addKubeFlags(cmd, "namespace for releases that have none; with --cluster, the namespace to stamp").withAllNamespaces(cmd)
	return cmd
}

func (c *stampCommand) run(cmd *cobra.Command, args []string) error {
	switch {
	case c.cluster && (len(args) > 0 || c.write):
		return errors.New("--cluster cannot be combined with files or --write")
	case (c.cluster || c.write) && cmd.Flags().Changed("output"):
		return errors.New("--output cannot be combined with --cluster or --write, which print no manifests")
	case c.cluster:
		return c.stampCluster(cmd)
	case c.kube.allNamespaces:
		return errors.New("-A needs --cluster")
	case c.write && (len(args) == 0 || slices.Contains(args, "-")):
		return errors.New("--write needs files, and cannot change standard input")
	case len(args) == 0:
		args = []string{"-"}
	}
	return c.stampFiles(cmd, args)
}

func (c *stampCommand) stampFiles(cmd *cobra.Command, paths []string) error {
	announceTerminalInput(cmd, paths)
	manifests := stampcmd.Manifests{Action: stampcmd.Action{Remove: c.remove}}
	manifests.Action.Namespace = c.kube.namespace
	if err := manifests.Read(paths, cmd.InOrStdin()); err != nil {
		return err
	}
	// Writing the result can add to them.
	defer func() { printProblems(cmd, "warning", manifests.Warnings) }()
	if printProblems(cmd, "error", manifests.Faults); len(manifests.Faults) > 0 {
		return exitFindings
	}
	if c.write {
		return manifests.Save(cmd.Context(), c.dryRun, func(path string) { c.report(cmd, path) })
	}
	format := manifests.YAML
	if c.output.value == "json" {
		format = manifests.JSON
	}
	text, err := format()
	if err == nil {
		_, err = verbatimOut(cmd).Write(text)
	}
	return err
}

func printProblems(cmd *cobra.Command, severity string, problems []policy.Finding) {
	for _, p := range problems {
		cmd.PrintErrln(termtext.Clean(fmt.Sprintf("%s: %s: %s", p.Position, severity, p.Message)))
	}
}

// stampCluster goes on past a release that it cannot change, so that one refusal does not hide the rest.
func (c *stampCommand) stampCluster(cmd *cobra.Command) (err error) {
	c.kube.narrowForTenant(cmd)
	namespace, where := c.kube.scope(), "all namespaces"
	if namespace != "" {
		where = "namespace " + namespace
	}
	warnings := &warnings{out: cmd.ErrOrStderr()}
	releases, err := c.kube.releases(warnings)
	if err != nil {
		return err
	}
	// The list is read whole first: the API server would end it while the writes go on.
	var listed [][]byte
	err = releases.each(cmd.Context(), namespace, func(stored []byte) error {
		listed = append(listed, slices.Clone(stored))
		return nil
	})
	if err != nil {
		return err
	}
	store := stampcmd.Store{Releases: releases.writer(), Action: stampcmd.Action{Remove: c.remove}, DryRun: c.dryRun}
	var changed, failed int
	interrupt.TakeOver() // A release takes two writes, which belong together.
	for _, stored := range listed {
		id := cluster.IDOf(stored)
		outcome, err := store.Update(cmd.Context(), id, stored)
		for _, text := range outcome.Warnings {
			warnings.warn(text)
		}
		if err != nil {
			failed++
			cmd.PrintErrln(termtext.Clean(fmt.Sprintf("error: %s: %v", id, err)))
		} else if outcome.Changed {
			changed++
			c.report(cmd, id.String())
		}
		if cmd.Context().Err() != nil {
			return fmt.Errorf("%w: %s %d releases, and left the others", interrupt.Err, c.verb(), changed)
		}
	}
	cmd.PrintErrln(termtext.Clean(fmt.Sprintf("%s %d of %d releases in %s", c.verb(), changed, len(listed), where)))
	if failed > 0 {
		return fmt.Errorf("%d could not be changed", failed)
	}
	return nil
}

func (c *stampCommand) report(cmd *cobra.Command, name string) {
	fmt.Fprintln(cmd.OutOrStdout(), c.verb(), termtext.Clean(name))
}

func (c *stampCommand) verb() string {
	switch {
	case c.remove && c.dryRun:
		return "would strip"
	case c.remove:
		return "stripped"
	case c.dryRun:
		return "would stamp"
	}
	return "stamped"
}
