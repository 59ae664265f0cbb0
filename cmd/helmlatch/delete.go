package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	deletecmd "github.com/helmlatch/helmlatch/internal/command/delete"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/rollout"
)

type deleteCommand struct {
	deletecmd.Command
	kube *kubeFlags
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
	cmd.Flags().BoolVar(&c.All, "all", false, "delete every release of the namespace")
	cmd.Flags().BoolVar(&c.WithDependents, "with-dependents", false, "also delete what depends on them, in any namespace")
	cmd.Flags().BoolVarP(&c.Yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&c.DryRun, "dry-run", false, "show the order and delete nothing")
	cmd.Flags().DurationVar(&c.Timeout, "timeout", 10*time.Minute, "how long to wait for all to go")
	c.kube = addKubeFlags(cmd, "namespace of the releases that name none")
	return cmd
}

func (c *deleteCommand) run(cmd *cobra.Command, args []string) error {
	switch {
	case c.All == (len(args) > 0):
		return errors.New("name the releases, or pass --all for a whole namespace, but not both")
	case c.Timeout <= 0:
		return errors.New("--timeout must be more than 0")
	case cmd.Flags().Changed("namespace") && c.kube.namespace == "":
		// A variable that a script forgot to set must not stand for the current namespace.
		return errors.New("--namespace is empty")
	}
	c.Namespace, c.Console = c.kube.currentNamespace(), consoleOf(cmd)
	for _, arg := range args {
		id, err := rollout.ParseName(arg, c.Namespace)
		if err != nil {
			return err
		}
		c.Named = append(c.Named, id)
	}
	config, err := c.kube.restConfig()
	if err != nil {
		return err
	}
	switch err = c.Run(cmd.Context(), config); {
	case errors.Is(err, deletecmd.ErrStranded):
		cmd.PrintErrln(termtext.CleanLines(err.Error()))
		return exitFindings
	case errors.Is(err, deletecmd.ErrTimedOut):
		c.Notef("%v", err)
		return exitTimedOut
	}
	return err
}
