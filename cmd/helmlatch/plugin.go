package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

// nameAsPlugin has the help say "flux helmlatch" if program is the file that Flux runs for that.
func nameAsPlugin(root *cobra.Command, program string) {
	if strings.TrimSuffix(filepath.Base(program), ".exe") != "flux-helmlatch" {
		return
	}
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "flux helmlatch"}
	// Flux's own script completes its plugins. Ours would be for a command that is not on PATH.
	root.CompletionOptions.DisableDefaultCmd = true
	for _, cmd := range root.Commands() {
		cmd.Example = strings.ReplaceAll(cmd.Example, " helmlatch ", " flux helmlatch ")
	}
}
