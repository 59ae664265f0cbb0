package main

import (
	"github.com/spf13/cobra"

	"github.com/helmlatch/helmlatch/internal/command/why"
	"github.com/helmlatch/helmlatch/internal/rollout"
)

func newWhyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "why NAME",
		Short: "Say what a release is waiting for",
		Long: `Follows a waiting release through its dependencies, gates, sources and
Kustomizations to the object at fault. It only reads.

Exits 0 if the release has rolled out, and 1 if not.`,
		Example:           "  helmlatch why web -n apps",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	kube := addKubeFlags(cmd, "namespace of the release")
	output := addOutput(cmd, "text", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		id, err := rollout.ParseName(args[0], kube.currentNamespace())
		if err != nil {
			return err
		}
		config, err := kube.restConfig()
		if err != nil {
			return err
		}
		cluster, inspector, err := rollout.Connect(cmd.Context(), config)
		if err != nil {
			return err
		}
		answer, err := why.Ask(cluster, id, inspector)
		if err != nil {
			return err
		}
		write := answer.WriteText
		if output.value == "json" {
			write = answer.WriteJSON
		}
		if err := write(cmd.OutOrStdout()); err != nil || answer.Outcome == rollout.RolledOut {
			return err
		}
		return exitFindings
	}
	return cmd
}
