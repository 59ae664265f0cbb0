package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/lib/confine"
	"github.com/helmlatch/helmlatch/internal/report"
	"github.com/helmlatch/helmlatch/policy"
)

type checkCommand struct {
	input          *inputFlags
	kube           *kubeFlags
	output, failOn *choice
	markdownFile   string
	cluster        bool
}

func newCheckCommand() *cobra.Command {
	c := &checkCommand{}
	cmd := &cobra.Command{
		Use:   "check [PATH...|-]",
		Short: "Validate the dependencies between HelmReleases",
		Long: `Validate the dependencies between HelmReleases, with the rules of the webhook.

With no argument, or at the root of a Flux repository, check finds the clusters
and renders each as Flux would. An argument that holds Flux Kustomizations is a
cluster of its own. All other arguments together make one cluster. A .helmlatch.yaml
at the root can name the clusters, other sources and variables.

Exit codes: 0 fine, 1 findings, 2 could not run or checked none of the releases.`,
		Example: `  helmlatch check
  helmlatch check clusters/prod --base origin/main
  helmlatch check --charts
  helm template ./chart | helmlatch check -
  helmlatch check --cluster`,
		RunE: c.run,
	}
	c.output = addOutput(cmd, report.Formats()...)
	c.failOn = addChoice(cmd, "fail-on", "", "lowest severity that exits 1", string(policy.Error), string(policy.Warning))
	c.input = addInputFlags(cmd).withCharts(cmd)
	cmd.Flags().StringArrayVar(&c.input.Flags.Policies, "policy", nil, "`PATH` of a file or folder of HelmReleasePolicies to apply too (repeatable)")
	cmd.Flags().StringVar(&c.input.Base, "base", "", "report only what is new since the Git commit `REF`, and show and judge the step from it")
	cmd.Flags().StringVar(&c.markdownFile, "markdown-file", "", "also write the report to `FILE`, as -o markdown does")
	cmd.Flags().BoolVar(&c.cluster, "cluster", false, "judge the manifests on top of the live cluster or, with no path, the cluster itself")
	c.kube = addKubeFlags(cmd, `namespace for objects that have none (default "default"); with --cluster, the one to read if not all may be`)
	return cmd
}

func (c *checkCommand) run(cmd *cobra.Command, args []string) error {
	if c.input.Base != "" && c.cluster && len(args) == 0 {
		return errors.New("--base compares manifests: give a path beside --cluster")
	}
	request, err := c.input.requestWith(cmd, args, c.kube, c.cluster)
	if err != nil {
		return err
	}
	result, err := check.Run(cmd.Context(), request)
	if err != nil {
		return err
	}
	if report.ForCodeHost(c.output.value) {
		result.NameFromTop(cmd.Context())
	}
	out := report.Report{Result: *result, Version: buildVersion(), FailOnWarning: c.failOn.value == string(policy.Warning), Secrets: secretsOf(cmd)}
	if err := out.Write(verbatimOut(cmd), c.output.value); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	if c.markdownFile != "" {
		if !report.ForCodeHost(c.output.value) {
			out.NameFromTop(cmd.Context())
		}
		if err := saveMarkdown(&out, c.markdownFile); err != nil {
			return fmt.Errorf("--markdown-file: %w", err)
		}
	}
	if result.NoVerdict == nil && out.Failed() {
		return exitFindings
	}
	return result.NoVerdict
}

func saveMarkdown(r *report.Report, name string) error {
	// A pull request can put a link where the file is to go.
	if info, err := os.Lstat(name); err == nil && info.Mode()&os.ModeSymlink != 0 {
		return fmt.Errorf("%s is a link", name)
	}
	if err := confine.Check(filepath.Dir(name)); err != nil {
		return err
	}
	var text bytes.Buffer
	if err := r.Write(&text, "markdown"); err != nil {
		return err
	}
	return os.WriteFile(name, text.Bytes(), 0o666)
}
