package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/helmlatch/helmlatch/internal/chart"
	"github.com/helmlatch/helmlatch/internal/chart/fetch"
	"github.com/helmlatch/helmlatch/internal/lib/confine"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/repo/config"
)

// chartFlags say whether and how to render charts.
type chartFlags struct {
	on, offline bool
	cacheDir    string
	// renderer is nil unless they are rendered. Both states of a change share it.
	renderer *chart.Renderer
}

// withCharts adds --charts, --offline and --cache-dir. The command must call charts.close.
func (in *inputFlags) withCharts(cmd *cobra.Command) *inputFlags {
	c := &in.charts
	cmd.Flags().BoolVar(&c.on, "charts", false, "fetch and render each release's chart")
	cmd.Flags().BoolVar(&c.offline, "offline", false, "with --charts, use only the cache and the charts in the repository")
	cmd.Flags().StringVar(&c.cacheDir, "cache-dir", "", "`DIR` that keeps fetched charts (default: helmlatch in the user's cache folder)")
	cobra.CheckErr(cmd.MarkFlagDirname("cache-dir"))
	return in
}

// refuseLive takes whether a command reads a cluster and no manifests.
func (c *chartFlags) refuseLive(live bool) error {
	if c.on && live {
		return errors.New("--charts renders the charts of manifests: in a live cluster, each release's inventory tells what it installed")
	}
	return nil
}

func (c *chartFlags) open(cmd *cobra.Command, settings config.Charts) (err error) {
	if !c.on {
		if c.offline || c.cacheDir != "" {
			cmd.PrintErrln("note: --offline and --cache-dir do nothing without --charts")
		}
		return nil
	}
	if c.cacheDir == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return fmt.Errorf("give --cache-dir: %w", err)
		}
		c.cacheDir = filepath.Join(user, "helmlatch")
	}
	if err := confine.Check(c.cacheDir); err != nil {
		return fmt.Errorf("--cache-dir: %w", err)
	}
	// A log gets a line for each download, and a terminal has the line of progress.
	var started func(string)
	if !termtext.IsTerminal(cmd.ErrOrStderr()) {
		started = func(name string) { cmd.PrintErrln(termtext.Clean("fetching " + name)) }
	}
	c.renderer, err = chart.New(chart.Options{
		Fetch:       fetch.Options{CacheDir: c.cacheDir, Offline: c.offline, Mirrors: settings.Mirrors, Started: started},
		KubeVersion: settings.KubeVersion, ProvidedAPIs: settings.ProvidedAPIs,
	})
	return err
}

func (c *chartFlags) close() {
	if c.renderer != nil {
		c.renderer.Close()
	}
}
