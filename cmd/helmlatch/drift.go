package main

import (
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmlatch/helmlatch/internal/check"
	driftcmd "github.com/helmlatch/helmlatch/internal/command/drift"
	"github.com/helmlatch/helmlatch/internal/lib/jsonout"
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

func (c *driftCommand) run(cmd *cobra.Command, args []string) (err error) {
	c.kube.narrowForTenant(cmd)
	namespace := c.kube.scope()
	var manifests *check.Input
	if len(args) > 0 {
		if manifests, err = check.LoadOne(cmd.Context(), c.input.request(cmd, args, c.kube.namespace), "drift"); err != nil {
			return err
		}
		defer manifests.Close()
	}
	config, err := c.kube.restConfig()
	if err != nil {
		return err
	}
	console := consoleOf(cmd)
	config.WarningHandler = console
	report, err := driftcmd.Run(cmd.Context(), config, namespace, manifests)
	if apierrors.IsForbidden(err) && namespace == "" {
		return fmt.Errorf("%w\npass -n to look in one namespace", err)
	} else if err != nil {
		return err
	}
	console.Warn(report.Unchecked...)
	if c.output.value == "json" {
		err = jsonout.Write(console.Out, report)
	} else {
		err = report.WriteTable(console.Out)
	}
	if err == nil && report.Failed() {
		return exitFindings
	}
	return err
}
