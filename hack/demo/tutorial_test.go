//go:build !unit

package main

import (
	"context"
	"flag"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

var update = flag.Bool("update", false, "rewrite the output that the tutorial shows")

// TestTutorial runs the tutorial's commands in order. Its first section, which starts the cluster, is done here.
func TestTutorial(t *testing.T) {
	const page = "../../docs/tutorial.md"
	text, err := os.ReadFile(page)
	testenv.Must(t, err)
	binary, err := testenv.Binary(t.Context())
	testenv.Must(t, err)
	cluster, _ := testenv.Setup(t, testenv.Options{})
	ctx, stop := context.WithCancel(t.Context())
	var controller sync.WaitGroup
	controller.Go(func() { standIn(ctx, cluster.Admin) })
	defer controller.Wait()
	defer stop()

	dir := t.TempDir()
	run := func(script string) testenv.Result {
		cmd := cluster.Command(ctx, "sh", "-ec", "exec 2>&1\n"+environment(cluster, binary)+script)
		cmd.Dir = dir
		return testenv.Run(cmd)
	}
	start, steps, found := strings.Cut(string(text), "\n## 1.")
	if !found {
		t.Fatal("the tutorial has no first step")
	}
	ran := regexp.MustCompile("(?s)```(sh|console)\n.*?```").ReplaceAllStringFunc(steps, func(block string) string {
		kind, body, _ := strings.Cut(strings.Trim(block, "`"), "\n")
		if kind == "sh" {
			testenv.Must(t, run(body).Err())
			return block
		}
		var shown strings.Builder
		for line := range strings.Lines(body) {
			if command, is := strings.CutPrefix(line, "$ "); is {
				shown.WriteString(line + run(command).Stdout)
			}
		}
		return "```console\n" + shown.String() + "```"
	})
	if *update {
		testenv.Must(t, os.WriteFile(page, []byte(start+"\n## 1."+ran), 0o644))
	} else if diff := cmp.Diff(steps, ran); diff != "" {
		t.Errorf("-shown +printed:\n%s", diff)
	}
}
