package main

import (
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmlatch/helmlatch/internal/check"
	driftcmd "github.com/helmlatch/helmlatch/internal/command/drift"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

type driftCommand struct {
	input  *inputFlags
	kube   *kubeFlags
	output *choice
}

func newDriftCommand() *cobra.Command {
	c := &driftCommand{}
	cmd := &cobra.Command{
		Use:   "drift [PATH...|-]",
		Short: "Show whether post-renderers are in force",
		Long: `Show whether each release's post-renderers are in force, which Ready does not tell.
It only reads, in every namespace unless -n names one. If you may read Helm's
Secrets, it looks for each patch in the deployed manifest and in the live objects.

Paths are read as check reads them, and their post-renderers are compared with the cluster's.

Exit codes: 0 all are in-sync or pending, 1 one is not-applied, no-effect,
overridden, unstamped or differs-from-source, 2 could not run.`,
		Example: `  helmlatch drift
  helmlatch drift -n apps -o json
  helmlatch drift clusters/prod`,
		RunE: c.run,
	}
	c.output = addOutput(cmd, "table", "json")
	c.input = addInputFlags(cmd)
	c.kube = addKubeFlags(cmd, "namespace to look in, and that of manifests that have none").withAllNamespaces(cmd)
	return cmd
}

func (c *driftCommand) run(cmd *cobra.Command, args []string) error {
	c.kube.narrowForTenant(cmd)
	namespace := c.kube.scope()
	builder := driftcmd.NewBuilder()
	if len(args) > 0 {
		request, err := c.input.request(cmd, args, c.kube.namespace)
		if err != nil {
			return err
		}
		manifests, err := check.LoadOne(cmd.Context(), request, "drift")
		if err != nil {
			return err
		}
		defer manifests.Close()
		builder.Expect(manifests, namespace)
	}
	config, err := c.kube.restConfig()
	if err != nil {
		return err
	}
	warnings := &warnings{out: cmd.ErrOrStderr()}
	config.WarningHandler = warnings
	report, err := builder.Run(cmd.Context(), config, namespace)
	if apierrors.IsForbidden(err) && namespace == "" {
		return fmt.Errorf("%w\npass -n to look in one namespace", err)
	} else if err != nil {
		return err
	}
	for _, text := range report.Unchecked {
		warnings.warn(text)
	}
	if out := cmd.OutOrStdout(); c.output.value == "json" {
		err = report.WriteJSON(out)
	} else {
		err = report.WriteTable(out, termtext.NewPainter(out))
	}
	if err == nil && report.Failed() {
		return exitFindings
	}
	return err
}
