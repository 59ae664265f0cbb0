package history

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/repo/gitrev"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
)

// BaseOf returns what the cluster was among the clusters of an earlier commit: the one
// with its path, or one that was renamed to it. If there is none, it returns an empty one and false.
func BaseOf(c *repo.Cluster, before []*repo.Cluster) (base *repo.Cluster, found bool) {
	if i := slices.IndexFunc(before, func(was *repo.Cluster) bool { return was.Path == c.Path }); i >= 0 {
		return before[i], true
	}
	if c.Home != nil {
		home, _ := BaseOf(c.Home, before)
		for _, remote := range home.Remotes {
			if strings.TrimPrefix(remote.Path, home.Path) == strings.TrimPrefix(c.Path, c.Home.Path) {
				return remote, true
			}
		}
	} else if i := slices.IndexFunc(before, func(was *repo.Cluster) bool { return was.RenamedTo == c.StablePath }); i >= 0 {
		return before[i], true
	}
	return &repo.Cluster{Path: c.Path, Graph: graph.New(), Inventory: &inventory.Cluster{}}, false
}

func isGone(checkout string, c *repo.Cluster) bool {
	_, missing := os.Stat(filepath.Join(checkout, c.StablePath))
	return missing != nil && c.Home == nil
}

// followRenames asks Git where the entry points of a commit went that the work tree lacks.
func followRenames(ctx context.Context, checkout, ref string, clusters []*repo.Cluster) error {
	gone := slices.DeleteFunc(slices.Clone(clusters), func(c *repo.Cluster) bool { return !isGone(checkout, c) })
	if len(gone) == 0 {
		return nil
	}
	renames, err := gitrev.Renames(ctx, checkout, ref)
	for _, c := range gone {
		c.RenamedTo = destination(c.StablePath, renames)
	}
	return err
}

// destination returns where over half of the files of a folder went, or "".
func destination(folder string, renames map[string]string) string {
	files, moved := 0, map[string]int{}
	for from, to := range renames {
		rest, inside := strings.CutPrefix(from+"/", folder+"/")
		// All clusters have the same bootstrap files, which Git pairs at random.
		if !inside || strings.HasPrefix(rest, layout.Bootstrap+"/") {
			continue
		}
		files++
		if place, ok := strings.CutSuffix(to+"/", "/"+rest); ok && to != "" {
			moved[place]++
		}
	}
	for place, n := range moved {
		if 2*n > files {
			return place
		}
	}
	return ""
}
