package repo

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/helmlatch/helmlatch/internal/lib/parallel"
	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
)

// loader holds what the clusters of one Load share.
type loader struct {
	Options
	*workspace
	// searching is set if no argument was given, so that nothing was named as manifests.
	searching bool
	shared    strayFiles

	mu          sync.Mutex
	done, found map[string]int
}

// Load renders files, folders and "-" for standard input; no argument means the
// working directory. Each entry point is a cluster, and all other arguments
// together make one. Faults in the manifests are findings: the error is for an
// argument or option that cannot be used, or the context's.
func Load(ctx context.Context, args []string, o Options) ([]*Cluster, error) {
	var clusters []*Cluster
	done := make(chan error, 1)
	// kustomize takes no context. After an interrupt, the builds that have begun end in the background.
	go func() {
		walks, err := load(ctx, args, o)
		if o.Built != nil && ctx.Err() == nil {
			o.Built()
		}
		for _, w := range walks {
			clusters = append(clusters, w.clusters()...)
		}
		for _, c := range clusters {
			c.explainAbsent(clusters)
		}
		done <- err
	}()
	select {
	case err := <-done:
		return clusters, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func load(ctx context.Context, args []string, o Options) ([]*walk, error) {
	searching := len(args) == 0
	if searching {
		args = []string{"."}
	}
	o.Namespace, o.Cache = cmp.Or(o.Namespace, "default"), cmp.Or(o.Cache, build.NewCache(nil))
	space, err := newWorkspace(args, o)
	if err != nil {
		return nil, err
	}
	l := &loader{Options: o, workspace: space, searching: searching, done: map[string]int{}, found: map[string]int{}}
	l.shared.room.Size = strayRoom
	var finished []*walk
	var plain []*seed
	var kept []*walk
	seen := map[string]bool{}
	for _, arg := range args {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if arg == "-" && seen[arg] {
			continue
		}
		seeds, err := l.seeds(arg)
		if err != nil {
			return nil, err
		}
		if seeds[0].loose {
			return l.looseClusters(ctx, seeds[0])
		}
		var entries []*seed
		for _, s := range seeds {
			if seen[s.name] {
				continue
			}
			if seen[s.name] = true; !s.isEntry() && !o.Apart {
				plain = append(plain, s)
			} else {
				entries = append(entries, s)
			}
		}
		// Two at a time, since one cluster often waits for a single build.
		walks, errs := make([]*walk, len(entries)), make([]error, len(entries))
		parallel.Up(2, len(entries), func(i int) { walks[i], errs[i] = l.follow(ctx, entries[i]) })
		if err := cmp.Or(errs...); err != nil {
			return nil, err
		}
		for _, w := range dropReached(dropPatched(walks)) {
			if finished, err = w.finish(ctx, finished); err != nil {
				return nil, err
			}
			kept = append(kept, w)
		}
	}
	if len(kept) > 0 {
		finished[0].unchecked = l.unreached(kept)
	}
	if len(plain) == 0 {
		return finished, nil
	}
	w, err := l.follow(ctx, join(plain))
	if err != nil {
		return nil, err
	}
	return w.finish(ctx, finished)
}

// dropPatched leaves out a damaged entry point whose file a sound one builds:
// that is a base, and its path is patched.
func dropPatched(walks []*walk) []*walk {
	return slices.DeleteFunc(slices.Clone(walks), func(w *walk) bool {
		return w.seed.damaged != "" && slices.ContainsFunc(walks, func(other *walk) bool {
			return other.seed.damaged == "" && other.state.files()[w.seed.damaged]
		})
	})
}

// unreached names the folders that look like clusters, and of which no walk built anything.
func (l *loader) unreached(walks []*walk) (names []string) {
	var folders []string
	for _, w := range walks {
		folders = append(folders, w.seed.others...)
	}
	slices.Sort(folders)
	folders = slices.Compact(folders)
	for _, w := range walks {
		if len(folders) == 0 {
			break
		}
		for file := range w.state.files() {
			folders = slices.DeleteFunc(folders, func(folder string) bool { return layout.Within(folder, file) || folder == w.seed.near })
		}
	}
	for _, folder := range folders {
		names = append(names, l.name(folder))
	}
	return names
}

// dropReached leaves out an entry point that another applies anyway, such as a
// clusters/base. Of two that reach each other, the first stays.
func dropReached(walks []*walk) []*walk {
	if len(walks) < 2 {
		return walks
	}
	files := make([]map[string]bool, len(walks))
	for i, w := range walks {
		files[i] = w.state.files()
	}
	reaches := func(i, j int) bool {
		s := walks[j].seed
		// An overlay that only patches its base has the same files as its siblings.
		return files[i][s.near] || slices.ContainsFunc(s.built.Files, func(file string) bool { return layout.Within(s.near, file) }) &&
			!slices.ContainsFunc(s.built.Files, func(file string) bool { return !files[i][file] })
	}
	var kept []*walk
	for j, w := range walks {
		dropped := false
		for i := range walks {
			dropped = dropped || i != j && reaches(i, j) && (i < j || !reaches(j, i))
		}
		if !dropped {
			kept = append(kept, w)
		}
	}
	if len(kept) == 0 {
		return walks[:1]
	}
	return kept
}

func (l *loader) progress(things string, done, found int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.done[things] += done
	l.found[things] += found
	if l.Progress != nil {
		l.Progress(things, l.done[things], l.found[things])
	}
}
