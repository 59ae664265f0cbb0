package check

import (
	"context"
	"fmt"
	"os"

	"github.com/helmlatch/helmlatch/internal/lib/cachedir"
	"github.com/helmlatch/helmlatch/internal/lib/confine"
	"github.com/helmlatch/helmlatch/internal/repo/config"
	"github.com/helmlatch/helmlatch/internal/repo/gitrev"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
)

// openCache returns nil if there is no folder that can be trusted. It may lie in the checkout, where a pull request can commit files.
func (in *Input) openCache(ctx context.Context) (*cachedir.Dir, error) {
	dir := in.request.CacheDir
	if dir == "" || in.request.NoCache && in.request.Charts == nil {
		return nil, nil
	}
	if err := confine.Check(dir); err != nil {
		return nil, fmt.Errorf("--cache-dir: %w", err)
	}
	_ = os.MkdirAll(dir, 0o700) // Only a folder that exists has a real path.
	dir = config.Real(dir)
	top := layout.Bounds{}.Top(dir)
	if top == "" {
		return cachedir.Open(dir, nil), nil
	}
	tracked, err := gitrev.Tracked(ctx, top, dir)
	if err != nil {
		in.notef("note: the cache in %s is not used, since Git cannot say whether it tracks files there: %v", in.request.CacheDir, err)
		return nil, nil
	}
	return cachedir.Open(dir, tracked), nil
}
