package filesave

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/helmlatch/helmlatch/internal/lib/interrupt"
)

// Save writes all the files or none, and then calls saved with the name of each: printing can block, or end the process.
func Save(ctx context.Context, changes []Change, dryRun bool, saved func(name string)) error {
	if !dryRun {
		interrupt.TakeOver()
		// While this listens, not even a second signal or a closed terminal ends the process.
		writing, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		err := All(writing, changes)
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
