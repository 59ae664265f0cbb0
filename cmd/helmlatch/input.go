package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	inspect "github.com/helmlatch/helmlatch/internal/command/check"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	render "github.com/helmlatch/helmlatch/internal/repo"
)

// inputFlags say how to render manifests, for every command that reads them.
type inputFlags struct {
	root          string
	sources, vars pairs
}

// addInputFlags adds --root, --source and --var.
func addInputFlags(cmd *cobra.Command) *inputFlags {
	in := &inputFlags{sources: pairs{}, vars: pairs{}}
	cmd.Flags().StringVar(&in.root, "root", "", "`DIR` under which the paths of Kustomizations resolve (default: found)")
	cmd.Flags().Var(in.sources, "source", "folder with the files of another source, as `Kind/namespace/name=DIR` (repeatable)")
	cmd.Flags().Var(in.vars, "var", "postBuild variable that the manifests do not define, as `NAME=VALUE` (repeatable)")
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
func (in *inputFlags) load(cmd *cobra.Command, args []string, namespace string) ([]*inspect.Cluster, error) {
	announceTerminalInput(cmd, args)
	status := newProgress(cmd.ErrOrStderr(), "rendering")
	rendered, err := render.Load(cmd.Context(), args, in.options(cmd, namespace, status))
	status.clear()
	if err != nil {
		return nil, err
	}
	// From here on, half of the heap is the text of the files, which costs the collector nothing.
	collectSooner()
	for _, r := range rendered {
		if r.Discovered != "" {
			cmd.PrintErrln(termtext.Clean(fmt.Sprintf("found cluster %s: %s", r.Path, r.Discovered)))
		}
	}
	for _, folder := range rendered[0].Unchecked {
		cmd.PrintErrln(termtext.Clean(fmt.Sprintf("left out %s: it looks like a cluster, but no entry point leads to it; name it as an argument", folder)))
	}
	clusters := inspect.Decode(rendered)
	return clusters, requireFlux(clusters, args)
}

// announceTerminalInput keeps a command that waits for typing from seeming to hang.
func announceTerminalInput(cmd *cobra.Command, args []string) {
	if slices.Contains(args, "-") && termtext.IsTerminal(cmd.InOrStdin()) {
		cmd.PrintErrln("reading manifests from the terminal; end them with Ctrl-D")
	}
}

// requireOneCluster accepts, after the first cluster, only those behind its kubeConfigs.
func requireOneCluster(taker string, clusters []*inspect.Cluster) error {
	for _, other := range clusters[1:] {
		if !strings.HasPrefix(other.Path, clusters[0].Path+"@") {
			return fmt.Errorf("%s takes the manifests of one cluster: name %s or %s", taker, clusters[0].Path, other.Path)
		}
	}
	return nil
}

// loadBase renders the same arguments at a Git commit.
func (in *inputFlags) loadBase(cmd *cobra.Command, ref string, args []string, namespace string) ([]*inspect.Cluster, error) {
	status := newProgress(cmd.ErrOrStderr(), "rendering "+termtext.Clean(ref))
	defer status.clear()
	clusters, err := inspect.LoadBase(cmd.Context(), ref, args, in.options(cmd, namespace, status))
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	return clusters, nil
}

// baseOf returns what a cluster was at ref, and says so unless it had the same path.
func baseOf(cmd *cobra.Command, ref string, cluster *inspect.Cluster, now, before []*inspect.Cluster) *inspect.Cluster {
	base, found := cluster.BaseOf(now, before)
	if !found {
		cmd.PrintErrln(termtext.Clean(fmt.Sprintf("%s has no %s: all of it is new", ref, cluster.Path)))
	} else if base.Path != cluster.Path {
		cmd.PrintErrln(termtext.Clean(fmt.Sprintf("comparing %s with %s of %s, which seems to have been renamed", cluster.Path, base.Path, ref)))
	}
	return base
}

func (in *inputFlags) options(cmd *cobra.Command, namespace string, status *progress) render.Options {
	return render.Options{
		Root: in.root, Namespace: namespace, Sources: in.sources, Vars: in.vars, Stdin: cmd.InOrStdin(), Progress: status.show,
	}
}

// requireFlux keeps the empty output of a failed command from passing. Input
// that is broken is not refused here, since its findings say more.
func requireFlux(clusters []*inspect.Cluster, args []string) error {
	var unread []string
	for _, c := range clusters {
		if c.HasFlux || slices.ContainsFunc(c.Problems, func(p render.Problem) bool { return !p.Incomplete }) {
			return nil
		}
		for _, p := range c.Problems {
			unread = append(unread, "\n"+termtext.Clean(p.String()+": "+p.Message))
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

// progress is a line on a terminal that counts the Kustomizations built.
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

func (p *progress) show(done, total int) {
	if now := time.Now(); p.terminal != nil && now.After(p.next) {
		fmt.Fprintf(p.terminal, "\r%s: %d of %d Kustomizations\x1b[K", p.activity, done, total)
		p.next, p.shown = now.Add(50*time.Millisecond), true
	}
}

func (p *progress) clear() {
	if p.shown {
		fmt.Fprint(p.terminal, "\r\x1b[K")
	}
}
