package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/helmlatch/helmlatch/internal/chart/fetch"
	"github.com/helmlatch/helmlatch/internal/lib/confine"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// withCharts adds --charts, --offline and --cache-dir. They set in.Charts before the command runs.
func (in *inputFlags) withCharts(cmd *cobra.Command) *inputFlags {
	var o fetch.Options
	on := cmd.Flags().Bool("charts", false, "fetch and render each release's chart")
	cmd.Flags().BoolVar(&o.Offline, "offline", false, "with --charts, use only the cache and the charts in the repository")
	cmd.Flags().StringVar(&o.CacheDir, "cache-dir", "", "`DIR` that keeps fetched charts (default: helmlatch in the user's cache folder)")
	cobra.CheckErr(cmd.MarkFlagDirname("cache-dir"))
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if !*on {
			if o.Offline || o.CacheDir != "" {
				cmd.PrintErrln("note: --offline and --cache-dir do nothing without --charts")
			}
			return nil
		}
		if o.CacheDir == "" {
			user, err := os.UserCacheDir()
			if err != nil {
				return fmt.Errorf("give --cache-dir: %w", err)
			}
			o.CacheDir = filepath.Join(user, "helmlatch")
		}
		if err := confine.Check(o.CacheDir); err != nil {
			return fmt.Errorf("--cache-dir: %w", err)
		}
		// A log gets a line for each download, and a terminal has the line of progress.
		if !termtext.IsTerminal(cmd.ErrOrStderr()) {
			o.Started = func(name string) { consoleOf(cmd).Notef("fetching %s", name) }
		}
		in.Charts = &o
		return nil
	}
	return in
}
