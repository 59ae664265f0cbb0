package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/internal/repo/config"
	"github.com/helmlatch/helmlatch/internal/repo/load"
	"github.com/helmlatch/helmlatch/policy"
)

// inputFlags say how to render manifests, for every command that reads them.
type inputFlags struct {
	flags      config.Flags
	configName string
	charts     chartFlags

	// config has the settings in force, and whole is set in a run over all clusters. load sets both.
	config *config.File
	whole  bool
	// cache lets the commit of --base share the builds of the work tree.
	cache *build.Cache
}

// addInputFlags adds --config, --root, --source and --var.
func addInputFlags(cmd *cobra.Command) *inputFlags {
	in := &inputFlags{flags: config.Flags{Sources: pairs{}, Vars: pairs{}}, cache: build.NewCache()}
	cmd.Flags().StringVar(&in.configName, "config", "", "`FILE` with the repository's settings (default: "+config.FileName+" at its root)")
	cmd.Flags().StringVar(&in.flags.Root, "root", "", "`DIR` under which the paths of Kustomizations resolve (default: found)")
	cmd.Flags().Var(pairs(in.flags.Sources), "source", "folder with the files of another source, as `Kind/namespace/name=DIR` (repeatable)")
	cmd.Flags().Var(pairs(in.flags.Vars), "var", "postBuild variable that the manifests do not define, as `NAME=VALUE` (repeatable)")
	cobra.CheckErr(cmd.MarkFlagDirname("root"))
	return in
}

// pairs is a repeatable flag. Unlike pflag's, its values may hold commas and quotes.
type pairs map[string]string

func (p pairs) String() string { return "" }

func (p pairs) Type() string { return "KEY=VALUE" }

func (p pairs) Set(text string) error {
	key, value, ok := strings.Cut(text, "=")
	if !ok || key == "" {
		return errors.New("want a name, = and a value")
	}
	p[key] = value
	return nil
}

// load renders the arguments, and says on standard error which clusters it
// chose. Objects with no namespace get namespace, or "default".
func (in *inputFlags) load(cmd *cobra.Command, args []string, namespace string) ([]*repo.Cluster, error) {
	if err := in.configure(cmd, args); err != nil {
		return nil, err
	}
	if err := in.charts.open(cmd, in.config.Charts); err != nil {
		return nil, err
	}
	args = in.paths(args)
	announceTerminalInput(cmd, args)
	status := newProgress(cmd.ErrOrStderr(), "rendering")
	clusters, err := repo.Load(cmd.Context(), args, in.options(cmd, namespace, status))
	status.clear()
	if err != nil {
		return nil, err
	}
	// From here on, half of the heap is the text of the files, which costs the collector nothing.
	collectSooner(25)
	if clusters[0].NoEntryPoint && clusters[0].HasFlux {
		cmd.PrintErrln("found no entry point: reading only what holds Flux objects; name a cluster's folder to have all of it built")
	}
	for _, r := range clusters {
		if r.Discovered != "" {
			cmd.PrintErrln(termtext.Clean(fmt.Sprintf("found cluster %s: %s", r.Path, r.Discovered)))
		}
	}
	for _, folder := range clusters[0].Unchecked {
		cmd.PrintErrln(termtext.Clean(fmt.Sprintf("left out %s: it looks like a cluster, but no entry point leads to it; name it as an argument", folder)))
	}
	if err := requireFlux(clusters, args); err != nil {
		return nil, err
	}
	return clusters, refuseOrNote(cmd, in.sawAll(clusters), in.idleSources(clusters, "of the clusters that were read"))
}

// loadOne is load for a command that takes the sound manifests of one cluster. Those may still be incomplete.
func (in *inputFlags) loadOne(cmd *cobra.Command, taker string, args []string, namespace string) ([]*repo.Cluster, error) {
	clusters, err := in.load(cmd, args, namespace)
	if err != nil {
		return nil, err
	}
	err = requireOneCluster(taker, clusters)
	for _, p := range clusters[0].Problems {
		if err == nil && p.Failed() {
			err = fmt.Errorf("%s: %s", p.Position, p.Message)
		}
	}
	return clusters, err
}

// announceTerminalInput keeps a command that waits for typing from seeming to hang.
func announceTerminalInput(cmd *cobra.Command, args []string) {
	if slices.Contains(args, "-") && termtext.IsTerminal(cmd.InOrStdin()) {
		cmd.PrintErrln("reading manifests from the terminal; end them with Ctrl-D")
	}
}

// requireOneCluster accepts, after the first cluster, only those behind its kubeConfigs.
func requireOneCluster(taker string, clusters []*repo.Cluster) error {
	for _, other := range clusters[1:] {
		if !strings.HasPrefix(other.Path, clusters[0].Path+"@") {
			return fmt.Errorf("%s takes the manifests of one cluster: name %s or %s", taker, clusters[0].Path, other.Path)
		}
	}
	return nil
}

// loadBase renders the same arguments at a Git commit.
func (in *inputFlags) loadBase(cmd *cobra.Command, ref string, args []string, namespace string, read load.BaseReader) ([]*repo.Cluster, error) {
	status := newProgress(cmd.ErrOrStderr(), "rendering "+termtext.Clean(ref))
	defer status.clear()
	clusters, err := load.Base(cmd.Context(), ref, in.paths(args), in.options(cmd, namespace, status), read)
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	return clusters, refuseOrNote(cmd, false, in.idleSources(clusters, "at "+ref))
}

// baseOf returns what a cluster was at ref, and says so unless it had the same path.
func baseOf(cmd *cobra.Command, ref string, cluster *repo.Cluster, now, before []*repo.Cluster) *repo.Cluster {
	base, found := load.BaseOf(cluster, now, before)
	if !found {
		cmd.PrintErrln(termtext.Clean(fmt.Sprintf("%s has no %s: all of it is new", ref, cluster.Path)))
	} else if base.Path != cluster.Path {
		cmd.PrintErrln(termtext.Clean(fmt.Sprintf("comparing %s with %s of %s, which seems to have been renamed", cluster.Path, base.Path, ref)))
	}
	return base
}

func (in *inputFlags) options(cmd *cobra.Command, namespace string, status *progress) repo.Options {
	return repo.Options{
		Root: in.config.Root, Sources: in.config.Sources, Vars: in.config.Vars, StrictSubstitution: in.config.StrictSubstitution,
		Cache: in.cache, Secrets: secretsOf(cmd),
		Apart: in.listsClusters(), Excluded: in.config.Excludes, Namespace: namespace, Stdin: cmd.InOrStdin(), Progress: status.counting("Kustomizations"),
		Charts: in.charts.renderer, ChartProgress: status.counting("charts"),
	}
}

// requireFlux keeps the empty output of a failed command from passing. Input
// that is broken is not refused here, since its findings say more.
func requireFlux(clusters []*repo.Cluster, args []string) error {
	var unread []string
	for _, c := range clusters {
		if c.HasFlux || slices.ContainsFunc(c.Problems, policy.Finding.Failed) {
			return nil
		}
		for _, p := range c.Problems {
			unread = append(unread, "\n"+termtext.Clean(p.Error()))
		}
	}
	where := strings.Join(args, ", ")
	switch where {
	case "":
		where = "the working directory"
	case "-":
		where = "standard input: did the command before the pipe fail?"
	}
	return fmt.Errorf("no Flux object in %s%s", where, strings.Join(unread, ""))
}

// progress is a line on a terminal that counts the Kustomizations built, or the charts.
type progress struct {
	// terminal is nil where nothing is to be shown.
	terminal io.Writer
	activity string
	next     time.Time
	shown    bool
}

func newProgress(w io.Writer, activity string) *progress {
	// A quick run shows nothing.
	p := &progress{activity: activity, next: time.Now().Add(250 * time.Millisecond)}
	if termtext.IsTerminal(w) {
		p.terminal = w
	}
	return p
}

func (p *progress) counting(things string) func(done, total int) {
	return func(done, total int) { p.show(done, total, things) }
}

func (p *progress) show(done, total int, things string) {
	if now := time.Now(); p.terminal != nil && now.After(p.next) {
		fmt.Fprintf(p.terminal, "\r%s: %d of %d %s\x1b[K", p.activity, done, total, things)
		p.next, p.shown = now.Add(50*time.Millisecond), true
	}
}

func (p *progress) clear() {
	if p.shown {
		fmt.Fprint(p.terminal, "\r\x1b[K")
	}
}
