package main

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/helmlatch/helmlatch/internal/testing/fleet"
)

// BenchmarkCheck is for profiles. test/bench has the figures that count.
func BenchmarkCheck(b *testing.B) {
	const size = 10_000
	file := func(generate func(int) fleet.Fleet) func(string) error {
		return func(path string) error { return os.WriteFile(path, generate(size).YAML(), 0o600) }
	}
	for name, write := range map[string]func(path string) error{
		"file": file(fleet.Layered), "chain": file(fleet.Chain), "hub": file(fleet.Hub), "tangle": file(fleet.Tangle),
		"folder": fleet.Layered(size).WriteDir,
	} {
		b.Run(name, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), name)
			if err := write(path); err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				cmd := newRootCommand()
				cmd.SetOut(io.Discard)
				cmd.SetArgs([]string{"check", path})
				if err := cmd.Execute(); (err != nil) != (name == "tangle") {
					b.Fatal(err)
				}
			}
		})
	}
}
