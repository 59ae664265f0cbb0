//go:build unix

// Command bench measures helmlatch beside its baselines, and prints each ratio
// with its target. Times from different runs do not compare; ratios do.
//
//	go run ./test/bench -size 1000 -rows file,bump
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// bench is one run.
type bench struct {
	size, runs int
	repository string
	rows       []string

	// dir is for scratch files, and helmlatch is the binary under test.
	dir, helmlatch string
	table          table
	// peak is the memory of serve with the usual values, once it is measured.
	peak int64
}

// A stage measures the rows that share a setup, if any of them is chosen.
type stage struct {
	rows    []string
	measure func(*bench, context.Context) error
}

var stages = []stage{
	{[]string{"file"}, (*bench).checkFile},
	{[]string{"folder"}, (*bench).checkFolder},
	{[]string{"repository"}, (*bench).checkRepository},
	{[]string{"shapes"}, (*bench).checkShapes},
	{[]string{"charts"}, (*bench).checkCharts},
	{[]string{"chart-bump"}, (*bench).checkChartBump},
	{[]string{"version"}, (*bench).version},
	{[]string{"bump", "edge", "ready", "memory", "noisy"}, (*bench).serve},
	{[]string{"values"}, (*bench).serveLargeValues},
	{[]string{"kustomizations"}, (*bench).serveWithKustomizations},
}

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	switch args := os.Args[1:]; {
	case len(args) > 1 && args[0] == measureMode:
		err = measureChild(ctx, args[1:])
	case len(args) == 3 && args[0] == allowAllMode:
		err = allowAll(ctx, args[1], args[2])
	default:
		err = run(ctx)
	}
	stop()
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func run(ctx context.Context) error {
	b, err := fromFlags()
	if err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "helmlatch-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	log.Print("building helmlatch")
	if err := b.install(ctx); err != nil {
		return err
	}
	// A stage that fails costs its own rows only.
	for _, s := range stages {
		if slices.ContainsFunc(s.rows, b.wants) && ctx.Err() == nil {
			if failure := s.measure(b, ctx); failure != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", strings.Join(s.rows, ", "), failure))
			}
		}
	}
	fmt.Printf("\n%d releases, %s/%s, %d cores, %s\n\n", b.size, runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	return errors.Join(err, b.table.write(os.Stdout))
}

// install builds helmlatch and copies it, as an install does. Linux maps far
// more of a file that the linker has just written, and counts that as memory.
func (b *bench) install(ctx context.Context) error {
	built, err := testenv.Binary(ctx)
	if err != nil {
		return err
	}
	b.helmlatch = filepath.Join(b.dir, "helmlatch")
	return testenv.Run(command(ctx, "cp", built, b.helmlatch)).Err()
}

func fromFlags() (*bench, error) {
	var all []string
	for _, s := range stages {
		all = append(all, s.rows...)
	}
	b := &bench{}
	flag.IntVar(&b.size, "size", 10_000, "releases in the fleet; growth is measured from a tenth of it")
	flag.IntVar(&b.runs, "runs", 3, "runs of each measurement, of which the median counts")
	flag.StringVar(&b.repository, "repository", "", "`folder` of a Flux repository, or of one of its clusters (default: a generated one)")
	rows := flag.String("rows", strings.Join(all, ","), "what to measure")
	flag.Parse()
	b.rows = strings.Split(*rows, ",")
	for _, row := range b.rows {
		if !slices.Contains(all, row) {
			return nil, fmt.Errorf("-rows: %q is not one of %s", row, strings.Join(all, ", "))
		}
	}
	if b.size < 200 || b.runs < 1 || flag.NArg() > 0 {
		return nil, errors.New("want a -size of 200 or more, -runs of 1 or more, and no argument")
	}
	return b, nil
}

func (b *bench) wants(row string) bool { return slices.Contains(b.rows, row) }

// tenth is the size that growth is measured from.
func (b *bench) tenth() int { return b.size / 10 }
