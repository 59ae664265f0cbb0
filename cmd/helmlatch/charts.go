package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/helmlatch/helmlatch/internal/chart/fetch"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// withCharts adds --charts, --offline, --cache-dir and --no-cache. They fill in the request before the command runs.
func (in *inputFlags) withCharts(cmd *cobra.Command) *inputFlags {
	var o fetch.Options
	on := cmd.Flags().Bool("charts", false, "fetch and render each release's chart")
	cmd.Flags().BoolVar(&o.Offline, "offline", false, "with --charts, use only the cache and the charts in the repository")
	cmd.Flags().StringVar(&in.CacheDir, "cache-dir", "", "`DIR` that keeps builds, charts and renderings (default: helmlatch in the user's cache folder)")
	cmd.Flags().BoolVar(&in.NoCache, "no-cache", false, "build and render anew, and keep only the charts that are fetched")
	cobra.CheckErr(cmd.MarkFlagDirname("cache-dir"))
	cmd.PreRun = func(cmd *cobra.Command, _ []string) {
		if user, err := os.UserCacheDir(); err == nil && in.CacheDir == "" {
			in.CacheDir = filepath.Join(user, "helmlatch")
		}
		// A log gets a line for each download, and a terminal has the line of progress.
		if !termtext.IsTerminal(cmd.ErrOrStderr()) {
			o.Started = func(name string) { consoleOf(cmd).Notef("fetching %s", name) }
		}
		if *on {
			in.Charts = &o
		} else if o.Offline {
			cmd.PrintErrln("note: --offline does nothing without --charts")
		}
	}
	return in
}
