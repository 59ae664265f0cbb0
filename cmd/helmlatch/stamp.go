package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	stampcmd "github.com/helmlatch/helmlatch/internal/command/stamp"
	"github.com/helmlatch/helmlatch/policy"
)

type stampCommand struct {
	stampcmd.Action
	kube           *kubeFlags
	output         *choice
	cluster, write bool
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
	cmd.Flags().BoolVar(&c.Remove, "remove", false, "strip all that helmlatch generated")
	cmd.Flags().BoolVar(&c.DryRun, "dry-run", false, "with --cluster or --write, say what would change and change nothing")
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
		c.kube.narrowForTenant(cmd)
		config, err := c.kube.restConfig()
		if err != nil {
			return err
		}
		return c.InCluster(cmd.Context(), config, c.kube.scope(), consoleOf(cmd))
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
	manifests := stampcmd.Manifests{Action: c.Action}
	manifests.Action.Namespace = c.kube.namespace
	if err := manifests.Read(paths, cmd.InOrStdin()); err != nil {
		return err
	}
	// Writing the result can add to them.
	defer func() { printProblems(cmd, policy.Warning, manifests.Warnings...) }()
	if printProblems(cmd, policy.Error, manifests.Faults...); len(manifests.Faults) > 0 {
		return exitFindings
	}
	if c.write {
		return manifests.Save(cmd.Context(), consoleOf(cmd))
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
