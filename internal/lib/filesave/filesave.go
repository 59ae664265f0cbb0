// Package filesave changes several files together: all of them or none, and none that someone else has changed.
package filesave

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/internal/lib/interrupt"
)

// Change is a file's content before and after.
type Change struct {
	Name     string
	Old, New []byte
}

// All makes the changes. The context can stop it only before the first file changes.
func All(ctx context.Context, changes []Change) error {
	files, err := prepareAll(ctx, changes)
	defer func() {
		for _, f := range files {
			f.discard()
		}
	}()
	if err != nil {
		return fmt.Errorf("%w; no file was changed", err)
	}
	return commitAll(files)
}

// prepareAll does all that can fail without changing a file. It returns what it has prepared with an error too.
func prepareAll(ctx context.Context, changes []Change) (files []*file, err error) {
	seen := map[identity]*file{}
	for _, c := range changes {
		f, err := inspect(c)
		if err != nil {
			return files, fmt.Errorf("writing %s: %w", c.Name, err)
		}
		if same := seen[f.identity]; same != nil {
			if !bytes.Equal(same.New, f.New) {
				return files, fmt.Errorf("%s and %s are one file, and need different edits", same.Name, f.Name)
			}
			continue
		}
		// Writes in place go first: they can still find the disk full, and are undone without room.
		if err := f.stage(); err != nil {
			return files, fmt.Errorf("writing %s: %w", c.Name, err)
		} else if f.staged == "" {
			files = slices.Insert(files, 0, f)
		} else {
			files = append(files, f)
		}
		if seen[f.identity] = f; ctx.Err() != nil {
			return files, interrupt.Err
		}
	}
	return files, nil
}

// commitAll changes the files, and changes them back if one fails.
func commitAll(files []*file) error {
	for i, f := range files {
		err := f.commit()
		if err == nil {
			continue
		}
		var stuck []error
		for _, done := range files[:i] {
			if err := done.undo(); err != nil {
				stuck = append(stuck, fmt.Errorf("%s could not be changed back: %w", done.Name, err))
			}
		}
		if stuck != nil || errors.Is(err, errHalfWritten) {
			return errors.Join(fmt.Errorf("writing %s: %w", f.Name, err), errors.Join(stuck...))
		}
		return fmt.Errorf("writing %s: %w; no file was changed", f.Name, err)
	}
	return nil
}
