package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/helmlatch/helmlatch/internal/command/check"
	"github.com/helmlatch/helmlatch/internal/command/check/report"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/repo/gitrev"
	"github.com/helmlatch/helmlatch/policy"
)

type checkCommand struct {
	input          *inputFlags
	kube           *kubeFlags
	output, failOn *choice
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
	c.failOn = addChoice(cmd, "fail-on", "", "lowest severity that exits 1", report.Error, report.Warning)
	c.input = addInputFlags(cmd).withCharts(cmd)
	cmd.Flags().StringArrayVar(&c.input.flags.Policies, "policy", nil, "`PATH` of a file or folder of HelmReleasePolicies to apply too (repeatable)")
	cmd.Flags().StringVar(&c.base, "base", "", "report only what is new since the Git commit `REF`, and judge the step from it")
	cmd.Flags().BoolVar(&c.cluster, "cluster", false, "judge the manifests on top of the live cluster or, with no path, the cluster itself")
	c.kube = addKubeFlags(cmd, `namespace for objects that have none (default "default"); with --cluster, the one to read if not all may be`)
	return cmd
}

func (c *checkCommand) run(cmd *cobra.Command, args []string) error {
	defer c.input.charts.close()
	clusters, live, err := c.load(cmd, args)
	if err != nil {
		return err
	}
	options := check.Options{Now: time.Now(), Config: c.input.config}
	if options.Policies, err = c.input.policies(cmd); err != nil {
		return err
	}
	covered, err := c.cover(cmd, args, clusters, options)
	if err != nil {
		return err
	}
	var before []*repo.Cluster
	if c.base != "" {
		if before, err = c.input.loadBase(cmd, c.base, args, c.kube.namespace, c.input.readBasePolicies); err != nil {
			return err
		}
	}

	result := report.Report{Version: buildVersion(), Base: c.base, FailOnWarning: c.failOn.value == report.Warning, Rules: map[string]string{}}
	result.Coverage = covered.Report()
	result.Whole, result.Secrets = c.input.whole, secretsOf(cmd)
	for _, rule := range policy.Rules() {
		result.Rules[rule.ID] = rule.Summary
	}
	for _, cluster := range clusters {
		if c.base != "" {
			cluster.DigestValues()
			options.Base = baseOf(cmd, c.base, cluster, clusters, before)
		}
		// The clusters after the first are those behind a kubeConfig.
		options.Live, live = live, nil
		summary, findings := check.Judge(cluster, options)
		result.Clusters, result.Findings = append(result.Clusters, summary), append(result.Findings, findings...)
	}
	if format := c.output.value; format == "sarif" || format == "github" || format == "gitlab" {
		nameFromRepository(cmd, result.Findings)
	}
	if err := result.Write(verbatimOut(cmd), c.output.value); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	if err := covered.RequireChecked(&result); err != nil {
		return err
	}
	if result.Failed() {
		return exitFindings
	}
	return nil
}

// load returns the clusters to judge, and the live one that the first lies on top of, if any.
func (c *checkCommand) load(cmd *cobra.Command, args []string) (clusters []*repo.Cluster, live *repo.Cluster, err error) {
	if err := cmp.Or(c.kube.refuseUnused(c.cluster), c.input.charts.refuseLive(c.cluster && len(args) == 0)); err != nil {
		return nil, nil, err
	}
	if c.cluster && len(args) == 0 {
		if c.base != "" {
			return nil, nil, errors.New("--base compares manifests: give a path beside --cluster")
		}
		live, err = loadLive(cmd, c.kube)
		return []*repo.Cluster{live}, nil, err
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
	rename := func(l *report.Location) {
		file := l.File
		if !filepath.IsAbs(file) {
			file = filepath.Join(cwd, file)
		}
		relative, err := filepath.Rel(top, file)
		if _, missing := os.Lstat(file); l.File != "" && missing == nil && err == nil && filepath.IsLocal(relative) {
			l.File = filepath.ToSlash(relative)
		}
	}
	for i, f := range findings {
		rename(&findings[i].Location)
		for j := range f.RelatedLocations {
			rename(&f.RelatedLocations[j])
		}
	}
}

// loadLive reads the chosen cluster, and names it after its context.
func loadLive(cmd *cobra.Command, kube *kubeFlags) (*repo.Cluster, error) {
	config, err := kube.restConfig()
	if err != nil {
		return nil, err
	}
	kubeconfig, _ := kube.loader().RawConfig() // Inside a pod there is none.
	return check.LoadLive(cmd.Context(), config, cmp.Or(kube.overrides.CurrentContext, kubeconfig.CurrentContext, "cluster"), kube.scope())
}
