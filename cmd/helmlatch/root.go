package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "helmlatch",
		Short: "Keep the dependencies between Flux HelmReleases sound",
		Long: `helmlatch keeps the dependencies between Flux HelmReleases sound: in a cluster
as an admission webhook, and in CI as a validator.

Exit codes: 0 fine, 1 findings or a failed rollout, 2 could not run, 3 timed out.`,
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nsee %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(
		newCheckCommand(),
		newFixCommand(),
		newGraphCommand(),
		newWatchCommand(),
		newWhyCommand(),
		newStampCommand(),
		newDriftCommand(),
		newDeleteCommand(),
		newRulesCommand(),
		newServeCommand(),
		newVersionCommand(),
	)
	return root
}
