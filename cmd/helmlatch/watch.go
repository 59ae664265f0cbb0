package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/command/watch"
	"github.com/helmlatch/helmlatch/internal/command/watch/display"
	"github.com/helmlatch/helmlatch/internal/rollout"
	"github.com/helmlatch/helmlatch/policy"
)

type watchCommand struct {
	kube               *kubeFlags
	input              *inputFlags
	output             *choice
	from               []string
	selector, revision string
	timeout            time.Duration
}

func newWatchCommand() *cobra.Command {
	f := &watchCommand{}
	cmd := &cobra.Command{
		Use:   "watch [NAME[@VERSION]...]",
		Short: "Wait until releases have rolled out or failed",
		Long: `Waits until each release runs what is asked of it, or until Flux has given up on
it. It only reads, and a Ready from before the change does not count.

Exits 0 if all rolled out, 3 on a timeout, and 1 if one failed, was rolled back,
is blocked or is suspended.`,
		Example: `  helmlatch watch web@2.0.0 data/postgres -n apps
  helmlatch watch -A -l team=shop --revision "$(git rev-parse HEAD)"
  helmlatch watch --from clusters/prod --base HEAD~1 --revision "$(git rev-parse HEAD)"`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              f.run,
	}
	f.kube = addKubeFlags(cmd, "namespace of the releases that name none").withAllNamespaces(cmd)
	f.input = addInputFlags(cmd)
	f.output = addOutput(cmd, "text", "json")
	cmd.Flags().StringVarP(&f.selector, "selector", "l", "", "watch the releases with these labels")
	cmd.Flags().StringVar(&f.revision, "revision", "", "first wait until Flux has applied the commit with this `SHA`")
	cmd.Flags().StringArrayVar(&f.from, "from", nil, "watch the releases in the manifests at `PATH`, for what they ask there (repeatable)")
	cmd.Flags().StringVar(&f.input.Base, "base", "", "with --from, watch only the releases that changed since the Git commit `REF`")
	cmd.Flags().DurationVar(&f.timeout, "timeout", 10*time.Minute, "how long to wait; 0 looks once")
	return cmd
}

func (f *watchCommand) run(cmd *cobra.Command, args []string) error {
	goal, err := f.goal(cmd, args)
	if err != nil {
		return err
	}
	var report rollout.Report
	if len(goal.Targets) == 0 && goal.Selector == nil {
		cmd.PrintErrln("no release has changed, so there is nothing to watch")
		if f.output.value != "json" {
			return nil
		}
	} else if config, err := f.kube.restConfig(); err != nil {
		return err
	} else if report, err = watch.Run(cmd.Context(), config, goal, cmd.ErrOrStderr()); err != nil {
		return err
	}

	write := display.WriteText
	if f.output.value == "json" {
		write = display.WriteJSON
	}
	if err := write(cmd.OutOrStdout(), report); err != nil {
		return err
	}
	switch report.Outcome() {
	case rollout.RolledOut:
		return nil
	case rollout.TimedOut:
		return exitTimedOut
	}
	return exitFindings
}

func (f *watchCommand) goal(cmd *cobra.Command, args []string) (goal watch.Goal, err error) {
	selecting := f.kube.allNamespaces || cmd.Flags().Changed("selector")
	switch {
	case f.timeout < 0:
		return goal, errors.New("--timeout cannot be negative")
	case len(args) > 0 && selecting:
		return goal, errors.New("names cannot be combined with --selector or -A")
	case len(f.from) > 0 && (len(args) > 0 || f.kube.allNamespaces):
		return goal, errors.New("--from cannot be combined with names or -A")
	case len(f.from) == 0 && cmd.Flags().Changed("base"):
		return goal, errors.New("--base needs --from")
	case len(args) == 0 && len(f.from) == 0 && !selecting:
		return goal, errors.New("name the releases, or choose them with --selector, -A or --from")
	}
	// An empty value is a variable that a pipeline forgot to set, and must not pass for no flag.
	if cmd.Flags().Changed("revision") {
		if goal.Commit, err = watch.ParseRevision(f.revision); err != nil {
			return goal, fmt.Errorf("--revision: %w", err)
		}
	}
	goal.Patience = f.timeout
	namespace := f.kube.currentNamespace()
	selector, err := labels.Parse(f.selector)
	switch {
	case err != nil:
		return goal, fmt.Errorf("--selector: %w", err)
	case len(f.from) > 0:
		goal.Targets, err = f.manifestTargets(cmd, namespace, selector)
	case f.kube.allNamespaces:
		goal.Selector = selector
	case selecting:
		goal.Selector, goal.Namespace = selector, namespace
	default:
		goal.Targets, err = watch.ParseTargets(args, namespace)
	}
	return goal, err
}

func (f *watchCommand) manifestTargets(cmd *cobra.Command, namespace string, selector labels.Selector) ([]rollout.Target, error) {
	in, err := check.LoadOne(cmd.Context(), f.input.request(cmd, f.from, namespace), "--from")
	if err != nil {
		return nil, err
	}
	defer in.Close()
	for _, other := range in.Clusters[1:] {
		consoleOf(cmd).Warn("the releases of " + other.Path + " are in another cluster, and are not watched")
	}
	printProblems(cmd, policy.Warning, in.Unaccepted(in.Clusters[0])...)
	sinceBase := cmd.Flags().Changed("base")
	targets, err := watch.ManifestTargets(cmd.Context(), in, sinceBase, selector)
	if err == nil && !sinceBase && len(targets) == 0 {
		err = fmt.Errorf("no HelmRelease to watch in %s", strings.Join(f.from, ", "))
	}
	return targets, err
}
