//go:build unix

package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/helmlatch/helmlatch/internal/testing/fleet"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

//go:embed peer.rego
var peerPolicy []byte

func (b *bench) write(name string, content []byte) (string, error) {
	path := filepath.Join(b.dir, name)
	return path, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600))
}

func (b *bench) check(path string, releases int) job {
	return job{args: []string{b.helmlatch, "check", path}, prints: fmt.Sprintf(": %d releases, no findings", releases)}
}

// conftest returns the peer's job for a path, once both tools have shown that
// they find a fault of each kind.
func (b *bench) conftest(ctx context.Context, path string) (job, error) {
	program, err := testenv.Tool(ctx, "conftest", "conftest")
	if err != nil {
		return job{}, err
	}
	policy, err := b.write("peer.rego", peerPolicy)
	if err != nil {
		return job{}, err
	}
	peer := func(path string) []string {
		return []string{program, "test", "--combine", "--no-color", "-p", policy, path}
	}

	f := fleet.Chain(7)
	f[0].DependsOn = fleet.Fleet{f[1], {Namespace: "absent", Name: "absent"}}
	text := f[:6].YAML()
	f[5].Major++ // Only the range of f[6] is written with it.
	faulty, err := b.write("faulty.yaml", fmt.Appendf(text, "---\n%s", f[6].YAML()))
	if err != nil {
		return job{}, err
	}
	for _, args := range [][]string{peer(faulty), {b.helmlatch, "check", faulty}} {
		for _, rule := range []string{"[cycle]", "[missing-dependency]", "[version-mismatch]"} {
			if _, err := (job{args: args, code: 1, prints: rule}).run(ctx); err != nil {
				return job{}, err
			}
		}
	}
	return job{args: peer(path), prints: " 0 failures"}, nil
}

func (b *bench) checkFile(ctx context.Context) error {
	log.Print("check, one file")
	path, err := b.write("fleet.yaml", fleet.Layered(b.size).YAML())
	if err != nil {
		return err
	}
	peer, err := b.conftest(ctx, path)
	if err != nil {
		return err
	}
	parser := filepath.Join(b.dir, "parse")
	if err := testenv.Run(command(ctx, "go", "build", "-o", parser, "github.com/helmlatch/helmlatch/test/bench/parse")).Err(); err != nil {
		return err
	}
	costs, err := race(ctx, b.runs, b.check(path, b.size), peer, job{args: []string{parser, path}, prints: fmt.Sprint(b.size, " documents")})
	if err != nil {
		return err
	}
	ours, conftest, parsing := costs[0], costs[1], costs[2]
	b.table.compare("check, one file", took(ours.wall), "conftest", took(conftest.wall), timesAsFast(6))
	b.table.compare("check, one file", took(ours.wall), "parsing alone", took(parsing.wall), reportOnly)
	b.table.compare("check, one file, peak memory", memory(ours.peak), "conftest", memory(conftest.peak), reportOnly)
	b.table.atMost("check, one file, peak memory", memory(ours.peak), 150)
	return nil
}

func (b *bench) checkFolder(ctx context.Context) error {
	log.Print("check, a file a release")
	dir := filepath.Join(b.dir, "fleet")
	if err := fleet.Layered(b.size).WriteDir(dir); err != nil {
		return err
	}
	peer, err := b.conftest(ctx, dir)
	if err != nil {
		return err
	}
	costs, err := race(ctx, b.runs, b.check(dir, b.size), peer)
	if err != nil {
		return err
	}
	b.table.compare("check, a file a release", took(costs[0].wall), "conftest", took(costs[1].wall), timesAsFast(5))
	return nil
}

// checkShapes measures how time and memory grow with each shape of graph.
func (b *bench) checkShapes(ctx context.Context) error {
	log.Print("check, growth")
	for _, shape := range []struct {
		name     string
		generate func(int) fleet.Fleet
		cyclic   bool
	}{
		{"layered", fleet.Layered, false}, {"one chain", fleet.Chain, false},
		{"all on one release", fleet.Hub, false}, {"dense cycles", fleet.Tangle, true},
	} {
		var jobs []job
		for _, size := range []int{b.size, b.tenth()} {
			path, err := b.write(fmt.Sprint("shape-", size, ".yaml"), shape.generate(size).YAML())
			if err != nil {
				return err
			}
			j := b.check(path, size)
			if shape.cyclic {
				j.code, j.prints = 1, "[cycle]"
			}
			jobs = append(jobs, j)
		}
		costs, err := race(ctx, b.runs, jobs...)
		if err != nil {
			return err
		}
		work := "check, " + shape.name
		b.growth(work, took(costs[0].wall), took(costs[1].wall))
		b.growth(work+", peak memory", memory(costs[0].peak), memory(costs[1].peak))
		if shape.cyclic {
			b.table.atMost(work+", report", figure{float64(strings.Count(costs[0].output, "\n")), "lines"}, 200)
		}
	}
	return nil
}

// growth holds a figure to growing no faster than the fleet.
func (b *bench) growth(work string, full, tenth figure) {
	b.table.compare(work, full, fmt.Sprint("at ", b.tenth()), tenth, within(10))
}

func (b *bench) version(ctx context.Context) error {
	log.Print("version")
	kubectl, err := testenv.Tool(ctx, "kubectl", "kubernetes-client")
	if err != nil {
		return err
	}
	costs, err := race(ctx, 7*b.runs,
		job{args: []string{b.helmlatch, "version"}, prints: "helmlatch "},
		job{args: []string{kubectl, "version", "--client"}, prints: "Client Version"})
	if err != nil {
		return err
	}
	b.table.compare("version", took(costs[0].wall), "kubectl version --client", took(costs[1].wall), within(1))
	return nil
}
