package main

import (
	"errors"
	"maps"

	"github.com/spf13/cobra"

	"github.com/helmlatch/helmlatch/internal/command/check"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/repo/coverage"
)

// cover finds what check left unreached, and the entries of accept that match nothing.
func (c *checkCommand) cover(cmd *cobra.Command, args []string, clusters []*repo.Cluster, o check.Options) (*check.Coverage, error) {
	in, folders := c.input, args
	if in.config == nil {
		return &check.Coverage{}, nil
	}
	if len(args) == 0 {
		folders = []string{"."}
	}
	covered, err := check.Cover(cmd.Context(), in.config, folders, clusters)
	if errors.Is(err, coverage.ErrTooMany) {
		cmd.PrintErrln("note:", err)
	} else if err != nil {
		return nil, err
	}
	covered.SuggestSources(clusters, o, func(sources map[string]string) ([]*repo.Cluster, error) {
		options := in.options(cmd, c.kube.namespace, &progress{})
		options.Sources = maps.Clone(options.Sources)
		maps.Copy(options.Sources, sources)
		return repo.Load(cmd.Context(), in.paths(args), options)
	})

	for _, cluster := range clusters {
		in.unaccepted(cluster.Problems)
		// Without --charts, the releases that charts render are not known.
		in.config.NoteCharts(cluster.Graph.Releases(), !in.charts.on)
	}
	// The rules have warnings of their own, which --base would leave out.
	for _, cluster := range clusters {
		if len(in.config.IdleAccepts()) > 0 {
			check.Judge(cluster, o)
		}
	}
	// A flag may supply what the file accepts for the runs without it.
	return covered, refuseOrNote(cmd, in.sawAll(clusters) && !in.flags.Any(), in.config.IdleAccepts())
}
