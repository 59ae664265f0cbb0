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

// chartFlags say whether and how to render charts.
type chartFlags struct {
	on, offline bool
	cacheDir    string
}

// withCharts adds --charts, --offline and --cache-dir.
func (in *inputFlags) withCharts(cmd *cobra.Command) *inputFlags {
	c := &in.charts
	cmd.Flags().BoolVar(&c.on, "charts", false, "fetch and render each release's chart")
	cmd.Flags().BoolVar(&c.offline, "offline", false, "with --charts, use only the cache and the charts in the repository")
	cmd.Flags().StringVar(&c.cacheDir, "cache-dir", "", "`DIR` that keeps fetched charts (default: helmlatch in the user's cache folder)")
	cobra.CheckErr(cmd.MarkFlagDirname("cache-dir"))
	return in
}

// options returns nil unless charts are to be rendered.
func (c *chartFlags) options(cmd *cobra.Command) (*fetch.Options, error) {
	if !c.on {
		if c.offline || c.cacheDir != "" {
			cmd.PrintErrln("note: --offline and --cache-dir do nothing without --charts")
		}
		return nil, nil
	}
	if c.cacheDir == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("give --cache-dir: %w", err)
		}
		c.cacheDir = filepath.Join(user, "helmlatch")
	}
	if err := confine.Check(c.cacheDir); err != nil {
		return nil, fmt.Errorf("--cache-dir: %w", err)
	}
	// A log gets a line for each download, and a terminal has the line of progress.
	var started func(string)
	if !termtext.IsTerminal(cmd.ErrOrStderr()) {
		started = func(name string) { cmd.PrintErrln(termtext.Clean("fetching " + name)) }
	}
	return &fetch.Options{CacheDir: c.cacheDir, Offline: c.offline, Started: started}, nil
}
