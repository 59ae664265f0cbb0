// Package filesave changes several files together: all of them or none, and none that someone else has changed.
package filesave

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/helmlatch/helmlatch/internal/lib/interrupt"
)

// Change is a file's content before and after.
type Change struct {
	Name     string
	Old, New []byte
}

// Save writes all the files or none, and then calls saved with the name of each: printing can block, or end the process.
func Save(ctx context.Context, changes []Change, dryRun bool, saved func(name string)) error {
	if !dryRun {
		interrupt.TakeOver()
		// While this listens, not even a second signal or a closed terminal ends the process.
		writing, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		err := all(writing, changes)
		stop()
		if err != nil {
			return err
		}
	}
	for _, c := range changes {
		saved(c.Name)
	}
	if !dryRun && ctx.Err() != nil {
		return fmt.Errorf("%w after all files were written", interrupt.Err)
	}
	return nil
}

// all makes the changes. The context can stop it only before the first file changes.
func all(ctx context.Context, changes []Change) error {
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
	for _, c := range changes {
		f, err := inspect(c)
		if err != nil {
			return files, fmt.Errorf("writing %s: %w", c.Name, err)
		}
		if i := slices.IndexFunc(files, func(other *file) bool { return os.SameFile(other.info, f.info) }); i >= 0 {
			if same := files[i]; !bytes.Equal(same.New, f.New) {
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
		if ctx.Err() != nil {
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
