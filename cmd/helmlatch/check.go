package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	inspect "github.com/helmlatch/helmlatch/internal/command/check"
	"github.com/helmlatch/helmlatch/internal/command/check/report"
	"github.com/helmlatch/helmlatch/internal/repo/gitrev"
	"github.com/helmlatch/helmlatch/policy"
)

type checkCommand struct {
	input          *inputFlags
	kube           *kubeFlags
	output, failOn *choice
	policies       []string
	base           string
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
cluster of its own. All other arguments together make one cluster.

Exit codes: 0 fine, 1 findings, 2 could not run.`,
		Example: `  helmlatch check
  helmlatch check clusters/prod --base origin/main
  helm template ./chart | helmlatch check -
  helmlatch check --cluster`,
		RunE: c.run,
	}
	c.output = addOutput(cmd, report.Formats()...)
	c.failOn = addChoice(cmd, "fail-on", "", "lowest severity that exits 1", report.Error, report.Warning)
	cmd.Flags().StringArrayVar(&c.policies, "policy", nil, "`PATH` of a file or folder of HelmReleasePolicies to apply too (repeatable)")
	cmd.Flags().StringVar(&c.base, "base", "", "report only what is new since the Git commit `REF`, and judge the step from it")
	cmd.Flags().BoolVar(&c.cluster, "cluster", false, "judge the manifests on top of the live cluster or, with no path, the cluster itself")
	c.input = addInputFlags(cmd)
	c.kube = addKubeFlags(cmd, `namespace for objects that have none (default "default")`)
	return cmd
}

func (c *checkCommand) run(cmd *cobra.Command, args []string) error {
	options := inspect.Options{Now: time.Now()}
	for _, path := range c.policies {
		policies, err := inspect.ReadPolicies(path)
		if err != nil {
			return fmt.Errorf("--policy: %w", err)
		}
		options.Policies = append(options.Policies, policies...)
	}
	clusters, live, err := c.load(cmd, args)
	if err != nil {
		return err
	}
	var before []*inspect.Cluster
	if c.base != "" {
		if before, err = c.input.loadBase(cmd, c.base, args, c.kube.namespace); err != nil {
			return err
		}
	}

	result := report.Report{Version: buildVersion(), Base: c.base, FailOnWarning: c.failOn.value == report.Warning, Rules: map[string]string{}}
	for _, rule := range policy.Rules() {
		result.Rules[rule.ID] = rule.Summary
	}
	for _, cluster := range clusters {
		if c.base != "" {
			options.Base = baseOf(cmd, c.base, cluster, clusters, before)
		}
		// The clusters after the first are those behind a kubeConfig.
		options.Live, live = live, nil
		summary, findings := cluster.Judge(options)
		result.Clusters, result.Findings = append(result.Clusters, summary), append(result.Findings, findings...)
	}
	if format := c.output.value; format == "sarif" || format == "github" || format == "gitlab" {
		nameFromRepository(cmd, result.Findings)
	}
	if err := result.Write(cmd.OutOrStdout(), c.output.value); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	if result.Failed() {
		return exitFindings
	}
	return nil
}

// load returns the clusters to judge, and the live one that the first lies on top of, if any.
func (c *checkCommand) load(cmd *cobra.Command, args []string) (clusters []*inspect.Cluster, live *inspect.Cluster, err error) {
	for _, name := range []string{"kubeconfig", "context"} {
		// It would pass for a check of that cluster.
		if cmd.Flags().Changed(name) && !c.cluster {
			return nil, nil, fmt.Errorf("--%s needs --cluster", name)
		}
	}
	if c.cluster && len(args) == 0 {
		if c.base != "" {
			return nil, nil, errors.New("--base compares manifests: give a path beside --cluster")
		}
		live, err = loadLive(cmd, c.kube)
		return []*inspect.Cluster{live}, nil, err
	}
	if clusters, err = c.input.load(cmd, args, c.kube.namespace); err != nil || !c.cluster {
		return clusters, nil, err
	}
	if err := requireOneCluster("--cluster", clusters); err != nil {
		return nil, nil, err
	}
	live, err = loadLive(cmd, c.kube)
	return clusters, live, err
}

// nameFromRepository makes file names relative to the top of the work tree, which
// is how a code host looks them up, wherever the command ran.
func nameFromRepository(cmd *cobra.Command, findings []report.Finding) {
	top, err := gitrev.Top(cmd.Context(), ".")
	cwd, _ := os.Getwd()
	if err != nil {
		top = cwd
	} else if resolved, err := filepath.EvalSymlinks(cwd); err == nil {
		cwd = resolved
	}
	for i, f := range findings {
		file := f.File
		if !filepath.IsAbs(file) {
			file = filepath.Join(cwd, file)
		}
		relative, err := filepath.Rel(top, file)
		if _, missing := os.Lstat(file); f.File != "" && missing == nil && err == nil && filepath.IsLocal(relative) {
			findings[i].File = filepath.ToSlash(relative)
		}
	}
}

// loadLive reads the chosen cluster, and names it after its context.
func loadLive(cmd *cobra.Command, kube *kubeFlags) (*inspect.Cluster, error) {
	config, err := kube.restConfig()
	if err != nil {
		return nil, err
	}
	kubeconfig, _ := kube.loader().RawConfig() // Inside a pod there is none.
	return inspect.LoadLive(cmd.Context(), config, cmp.Or(kube.context, kubeconfig.CurrentContext, "cluster"))
}
