package main

import (
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/policy"
)

// newOutputs returns standard output and standard error, which hide the secrets that the command comes across.
func newOutputs() (stdout, stderr *secret.Writer) {
	secrets := &secret.Set{IsFile: func(name string) bool {
		// A diff puts a/ and b/ before the names.
		for _, prefix := range []string{"", "a/", "b/"} {
			if _, err := os.Lstat(strings.TrimPrefix(strings.TrimSuffix(name, "."), prefix)); err == nil {
				return true
			}
		}
		return false
	}}
	return &secret.Writer{Set: secrets, File: os.Stdout, Formatted: true}, &secret.Writer{Set: secrets, File: os.Stderr}
}

// secretsOf returns what a command's outputs hide.
func secretsOf(cmd *cobra.Command) *secret.Set {
	if w, ok := cmd.ErrOrStderr().(*secret.Writer); ok {
		return w.Set
	}
	return nil
}

// verbatimOut returns standard output for what must not change: manifests, and a report that has hidden its secrets.
func verbatimOut(cmd *cobra.Command) io.Writer {
	if w, ok := cmd.OutOrStdout().(*secret.Writer); ok {
		return w.File
	}
	return cmd.OutOrStdout()
}

func consoleOf(cmd *cobra.Command) *termtext.Console {
	return &termtext.Console{In: cmd.InOrStdin(), Out: cmd.OutOrStdout(), Err: cmd.ErrOrStderr()}
}

func printProblems(cmd *cobra.Command, severity policy.Severity, problems ...policy.Finding) {
	for _, p := range problems {
		consoleOf(cmd).Notef("%s: %s: %s", p.Position, severity, p.Message)
	}
}
