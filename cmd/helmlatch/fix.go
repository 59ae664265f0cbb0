package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/command/fix"
	"github.com/helmlatch/helmlatch/internal/lib/filesave"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/policy"
)

type fixCommand struct {
	input                *inputFlags
	rule                 *choice
	namespace            string
	write, genericCharts bool
}

func newFixCommand() *cobra.Command {
	c := &fixCommand{}
	cmd := &cobra.Command{
		Use:   "fix --rule ID [PATH...]",
		Short: "Add or widen version ranges in the files",
		Long: `Print a diff that mends the findings of one rule, or apply it with --write.

require-constraint gives each dependsOn entry the caret range of its dependency's
version. version-mismatch widens ranges to take the version that is declared. With
--charts, undeclared-dependency adds the entry for the provider of a CRD.

fix reads what check reads, and edits the base, patch or component where an entry
was written. It renders its result first, and lists what it cannot edit safely.

Exit codes: 0 fine, 1 a part of the manifests does not build, 2 could not run.`,
		Example: `  helmlatch fix --rule require-constraint
  helmlatch fix --rule version-mismatch --write`,
		RunE: c.run,
	}
	c.rule = addChoice(cmd, "rule", "", "the rule whose findings to mend", fix.Rules()...)
	c.rule.value, cmd.Flag("rule").DefValue = "", ""
	cmd.Flags().BoolVarP(&c.write, "write", "w", false, "change the files in place")
	cmd.Flags().BoolVar(&c.genericCharts, "generic-charts", false, "also give a range to a dependency on a generic chart, such as app-template")
	cmd.Flags().StringVarP(&c.namespace, "namespace", "n", "", `namespace for objects that have none (default "default")`)
	c.input = addInputFlags(cmd).withCharts(cmd)
	return cmd
}

func (c *fixCommand) run(cmd *cobra.Command, args []string) error {
	if c.rule.value == "" {
		return errors.New("give --rule, with one of " + strings.Join(fix.Rules(), ", "))
	}
	if slices.Contains(args, "-") {
		return errors.New("fix edits files, and cannot read standard input")
	}
	if c.rule.value == "undeclared-dependency" && c.input.Charts == nil {
		return errors.New("--rule undeclared-dependency needs --charts")
	}
	in, err := check.Load(cmd.Context(), c.input.request(cmd, args, c.namespace))
	if err != nil {
		return err
	}
	defer in.Close()
	result, err := fix.Plan(cmd.Context(), in, fix.Options{Rule: c.rule.value, GenericCharts: c.genericCharts})
	if err != nil {
		return err
	}
	if err := c.deliver(cmd, result); err != nil {
		return err
	}
	for _, line := range result.Left {
		consoleOf(cmd).Notef("%s", line)
	}
	broken := printUnread(cmd, in)
	cmd.PrintErrln(result.Summary(c.write))
	if broken {
		return exitFindings
	}
	return nil
}

// deliver prints the diff, or writes the files.
func (c *fixCommand) deliver(cmd *cobra.Command, result *fix.Result) error {
	out := cmd.OutOrStdout()
	if c.write {
		return filesave.Save(cmd.Context(), result.Changes, false, func(name string) { consoleOf(cmd).Printf("fixed %s", name) })
	}
	diff := string(result.Diff())
	if hidden := secretsOf(cmd).HideFormatted(diff); hidden != diff {
		cmd.PrintErrln("note: the diff hides a secret, and so does not apply: use --write")
	}
	// Anywhere else, it has to apply.
	if termtext.IsTerminal(out) {
		diff = termtext.CleanLines(diff)
	}
	_, err := fmt.Fprint(out, diff)
	return err
}

// printUnread names what could not be rendered, and so was not mended, and reports whether a build failed.
func printUnread(cmd *cobra.Command, in *check.Input) (broken bool) {
	seen := map[string]bool{}
	for _, cluster := range in.Clusters {
		for _, p := range in.Unaccepted(cluster) {
			severity := policy.Warning
			if p.Failed() {
				severity, broken = policy.Error, true
			}
			if !seen[p.Error()] {
				printProblems(cmd, severity, p)
			}
			seen[p.Error()] = true
		}
	}
	return broken
}
