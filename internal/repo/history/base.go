// Package history reads the clusters of a Git commit, and pairs them with those of the work tree.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/helmlatch/helmlatch/internal/lib/interrupt"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/repo/gitrev"
)

// Commit is the clusters of an earlier commit. They read its files on demand, until Close.
type Commit struct {
	Clusters         []*repo.Cluster
	checkout, export string
}

// Close removes the commit's files.
func (c *Commit) Close() { _ = os.RemoveAll(c.export) }

// Path maps a path of the work tree to the commit's copy.
func (c *Commit) Path(path string) string {
	relative, err := filepath.Rel(c.checkout, filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path)))
	if err != nil || !filepath.IsLocal(relative) {
		return path
	}
	return filepath.Join(c.export, relative)
}

// Base renders the same arguments as they stood at a Git commit.
func Base(ctx context.Context, ref string, args []string, o repo.Options) (_ *Commit, err error) {
	checkout, err := checkoutOf(ctx, args)
	if err != nil {
		return nil, err
	}
	export, err := interrupt.TempDir(ctx, "helmlatch-base-")
	if err != nil {
		return nil, err
	}
	commit := &Commit{checkout: checkout, export: export}
	defer func() {
		if err != nil {
			commit.Close()
		}
	}()
	if err := gitrev.Export(ctx, checkout, ref, export); err != nil {
		return nil, err
	}
	o.Checkout, o.Export = checkout, export
	rendered, err := repo.Load(ctx, args, o)
	if err != nil {
		return nil, err
	}
	// An argument that the commit lacks renders as an empty cluster.
	clusters := slices.DeleteFunc(rendered, func(c *repo.Cluster) bool { return c.IsEmpty() && c.Home == nil })
	if slices.ContainsFunc(orWorkingDirectory(args), func(arg string) bool { return isNewFolder(arg, checkout, export) }) {
		var gone []*repo.Cluster
		gone, err = goneClusters(ctx, args, o)
		clusters = append(clusters, slices.DeleteFunc(gone, func(c *repo.Cluster) bool {
			return slices.ContainsFunc(clusters, func(other *repo.Cluster) bool { return other.StablePath == c.StablePath })
		})...)
	}
	commit.Clusters = clusters
	return commit, cmp.Or(err, followRenames(ctx, checkout, ref, clusters))
}

func orWorkingDirectory(args []string) []string {
	if len(args) == 0 {
		return []string{"."}
	}
	return args
}

// realPath returns the absolute path, without links, of a file that exists.
func realPath(name string) string {
	name, _ = filepath.Abs(name)
	name, _ = filepath.EvalSymlinks(name)
	return name
}

func isNewFolder(arg, checkout, export string) bool {
	relative, _ := filepath.Rel(checkout, realPath(arg)) // checkoutOf has found it there.
	info, err := os.Stat(arg)
	_, missing := os.Stat(filepath.Join(export, relative))
	return err == nil && info.IsDir() && missing != nil
}

// goneClusters returns the clusters of the exported commit whose entry point the
// work tree lacks: a new folder may be one of them, renamed.
func goneClusters(ctx context.Context, args []string, o repo.Options) ([]*repo.Cluster, error) {
	// Files are named as the arguments are, and must be named alike in both states.
	top := o.Checkout
	if relative, err := filepath.Rel(realPath("."), top); err == nil && !slices.ContainsFunc(args, filepath.IsAbs) {
		top = relative
	}
	rendered, err := repo.Load(ctx, []string{cmp.Or(o.Root, top)}, o)
	return slices.DeleteFunc(rendered, func(c *repo.Cluster) bool { return !isGone(o.Checkout, c) }), err
}

// checkoutOf returns the one work tree that holds every argument. An argument
// outside it would be its own base, and none of its faults would count.
func checkoutOf(ctx context.Context, args []string) (checkout string, err error) {
	args = orWorkingDirectory(args)
	if slices.Contains(args, "-") {
		return "", errors.New("standard input has no earlier commit")
	}
	for _, arg := range args {
		dir, err := filepath.EvalSymlinks(arg)
		if err != nil {
			return "", fmt.Errorf("%s is not a file of a Git repository", arg)
		}
		if info, err := os.Stat(dir); err == nil && !info.IsDir() {
			dir = filepath.Dir(dir)
		}
		if checkout != "" && within(checkout, dir) {
			continue
		}
		top, err := gitrev.Top(ctx, dir)
		if err != nil {
			return "", err
		}
		if checkout != "" {
			return "", fmt.Errorf("%s and %s are in different Git repositories", args[0], arg)
		}
		checkout = top
	}
	return checkout, nil
}

func within(top, dir string) bool {
	absolute, _ := filepath.Abs(dir)
	relative, err := filepath.Rel(top, absolute)
	return err == nil && filepath.IsLocal(relative)
}
