package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/mitchellh/go-wordwrap"
	"github.com/spf13/cobra"

	"github.com/helmlatch/helmlatch/internal/lib/jsonout"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
	"github.com/helmlatch/helmlatch/policy"
)

func newRulesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rules [ID]",
		Short: "List the rules, or explain one",
		Long: `List the built-in rules with their defaults, or explain one.

DIRECT and BATCH are what admission does about a write by a person and by a tool
such as Flux. CHECK is the severity in helmlatch check and in the audit.`,
		Example: "  helmlatch rules\n  helmlatch rules breaks-dependents",
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
			for _, r := range policy.Rules() {
				if len(args) == 0 {
					ids = append(ids, cobra.CompletionWithDesc(r.ID, r.Summary))
				}
			}
			return ids, cobra.ShellCompDirectiveNoFileComp
		},
	}
	output := addOutput(cmd, "text", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		rules, err := selectRules(args)
		switch {
		case err != nil:
			return err
		case output.value == "json":
			return jsonout.Write(cmd.OutOrStdout(), map[string][]policy.Rule{"rules": rules})
		case len(args) == 0:
			return listRules(cmd.OutOrStdout(), rules)
		}
		r := rules[0]
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n\n%s\n\ndirect write:    %s\nbatch write:     %s\ncheck and audit: %s\n",
			wordwrap.WrapString(r.ID+": "+r.Summary, 80), wordwrap.WrapString(r.Explanation, 80),
			cmp.Or(r.Direct, "-"), cmp.Or(r.Batch, "-"), cmp.Or(r.Severity, "-"))
		return err
	}
	return cmd
}

func selectRules(args []string) ([]policy.Rule, error) {
	var ids []string
	var rules []policy.Rule
	for _, r := range policy.Rules() {
		if r.Direct == policy.Off && r.Severity == "" {
			r.Severity = policy.Severity(policy.Off)
		}
		if ids = append(ids, r.ID); len(args) == 0 || slices.Contains(args, r.ID) {
			rules = append(rules, r)
		}
	}
	if len(rules) > 0 {
		return rules, nil
	}
	return nil, fmt.Errorf("there is no rule %q; %s", args[0], cmp.Or(suggest.Word(args[0], ids), "helmlatch rules lists them"))
}

func listRules(w io.Writer, rules []policy.Rule) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RULE\tDIRECT\tBATCH\tCHECK\tFINDS")
	for _, r := range rules {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", r.ID, cmp.Or(r.Direct, "-"), cmp.Or(r.Batch, "-"), cmp.Or(r.Severity, "-"), r.Summary)
	}
	return table.Flush()
}
