package chart

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart/apis"
	"github.com/helmlatch/helmlatch/internal/chart/render"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/policy"
)

// Cluster is what a release finds around it.
type Cluster interface {
	// Get returns a manifest, or nil.
	Get(graph.Ref) *inventory.Object
	// Value returns one key of a ConfigMap or Secret.
	Value(object graph.Ref, key string) Value
	// IsGiven reports whether the user has named a folder with the files of a source.
	IsGiven(flux.SourceRef) bool
	// Files returns those of a source, for a chart at a path in it.
	Files(source flux.SourceRef, path string) Files
	// Repositories returns the HelmRepositories of a namespace, and whether the cluster is known to have no others.
	Repositories(namespace string) (_ []*inventory.Object, all bool)
	// Installed returns what is known of its Flux.
	Installed() inventory.Flux
	// APIs returns what the cluster serves when the release is installed, those of BareAPIs included.
	APIs() apis.Set
}

// Value is a key of a ConfigMap or Secret.
type Value struct {
	Text string
	// From is the manifest that has the key, or nil.
	From *inventory.Object
	// Unknown is set if the key is encrypted, or is not among the manifests and may be in the cluster.
	Unknown bool
}

// Files is the files of a source.
type Files struct {
	// FS is nil if they are not at hand, and Fix then says how to give them. It must be comparable, and follow links itself.
	FS  fs.FS
	Fix string
	// ID is the same for the same files.
	ID string
	// Whole is set if no part of the source is lacking, and MayLack if the path may be in the source and not in FS.
	Whole, MayLack bool
}

// Job is the work of rendering one release. It gives the same Installation for the same Inputs.
type Job struct {
	Inputs string
	// Run does not read the Cluster, and may fetch the chart.
	Run func(context.Context) *Installation
}

// Installation is what came of a release's chart.
type Installation struct {
	// Version is the one that was fetched, or empty.
	Version string
	// APIs is nil if the chart was not rendered.
	APIs *graph.APIs
	// Nested has the Flux objects that it renders, with the ConfigMaps, Secrets and Namespaces beside them.
	// Objects has all the others. Both have their JSON only in Whole.
	Nested, Objects []*inventory.Object
	// Notices are the incomplete-input findings, which say what was not checked.
	Notices []policy.Finding

	faults   []chartFault
	unknowns unknowns
	// rendered is nil if the chart was not looked for.
	rendered *rendered
}

// Prepare gathers a release's chart and values from a cluster.
func (r *Renderer) Prepare(release *inventory.Object, c Cluster) Job {
	from, lack := findChart(release, c)
	if lack != nil {
		return Skip(release, lack.field, lack.cause, lack.fix)
	}
	values, err := valuesOf(release, c, from)
	if err != nil {
		return Skip(release, "/spec", err.Error(), "correct the field or, if it holds a variable, give its value with --var")
	}
	installed := c.Installed()
	if values.Spec.PostRenderStrategy == "" && installed.PostRendersHooks() == inventory.No {
		values.Spec.PostRenderStrategy = helmv2.PostRenderStrategyNoHooks
	}
	served, sum := c.APIs(), sha256.New()
	_ = json.NewEncoder(sum).Encode([]any{values.Release, served, from.Remote, from.Repositories, from.MoreRepositories, from.Path, from.ValuesFiles}) // They were decoded from JSON.
	fmt.Fprint(sum, installed, values.unknowns, from.filesID, from.ByRevision, from.refusal, string(from.holder.JSON), string(release.JSON))
	return Job{fmt.Sprintf("%x", sum.Sum(nil)), func(ctx context.Context) *Installation {
		made := rendered{release: release, from: from, values: values, installed: installed}
		made.attempt = func(request render.Request) result { return r.attempt(ctx, request) }
		if from.refusal != nil {
			made.Fault = from.refusal
		} else {
			made.result = r.render(ctx, from.source, values.Release, served)
		}
		i := &Installation{Version: made.Version, rendered: &made}
		if made.addFindings(i); made.Fault == nil {
			i.APIs = &graph.APIs{Provides: made.Provides, Uses: r.Mark(made.Uses), Cluster: made.kubeConfig(), Partial: len(values.unknowns) > 0}
			made.addObjects(i)
		}
		return i
	}}
}

// Skip returns the job of a release whose chart is not to be had. It gives one notice, at a field of the release.
func Skip(release *inventory.Object, field, cause, fix string) Job {
	message := fmt.Sprintf("the chart of %s was not checked: %s", release.ID(), cause)
	return Job{message, func(context.Context) *Installation {
		return &Installation{Notices: []policy.Finding{Notice(release, field, message, fix)}}
	}}
}

// Notice says that a release's chart, or a part of it, was not checked.
func Notice(release *inventory.Object, field, message, fix string) policy.Finding {
	return policy.Finding{
		Rule: policy.IncompleteInput, Position: release.Locate(field), Object: release.Ref(),
		Message: message, Fix: fix, Lacks: []string{inventory.ChartInput + release.ID().String()},
	}
}

// Mark returns a copy of uses that tells which APIs the cluster has from the start, and which its Kubernetes has removed.
func (r *Renderer) Mark(uses []graph.UsedAPI) (marked []graph.UsedAPI) {
	for _, u := range uses {
		u.Preinstalled = apis.Preinstalled(u.Group, r.bare.Groups)
		if minor := apis.RemovedIn(u.API); minor > r.kubeMinor {
			continue
		} else if minor > 0 {
			u.RemovedIn, u.MayBeOlder = uint8(minor), r.options.KubeVersion == "" && minor > oldestKubeMinor
		}
		marked = append(marked, u)
	}
	return marked
}

// rendered is a release with what its chart gave.
type rendered struct {
	release   *inventory.Object
	from      origin
	values    values
	installed inventory.Flux
	result
	// attempt renders a variant of its request.
	attempt func(render.Request) result
}

func (r rendered) kubeConfig() string {
	return flux.KubeConfigOf(r.release.JSON, r.release.Namespace).String()
}

func (r rendered) addObjects(i *Installation) {
	release, remote, secrets, unknown := r.release, r.kubeConfig() != "", r.values.Secrets(), r.values.unknowns.cause()
	locate := func(string) graph.Position { return release.Locate("/metadata/name") }
	nests := false
	for _, o := range r.Objects {
		object := &inventory.Object{
			APIVersion: o.GroupVersion(), Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, ReadWhole: o.Unpack, Locator: locate,
			Owner: release.Ref(), RemoteOwner: remote, Hook: o.Hook, InCRDs: o.InCRDs, Final: unknown == "", Secrets: secrets, Private: r.values.Private, UnknownValues: unknown,
		}
		if flux.Namespaced(object.APIVersion, o.Kind) {
			object.Namespace = cmp.Or(o.Namespace, r.values.Spec.TargetNamespace, release.Namespace)
		}
		if nests = nests || o.Nested; o.Nested && !remote {
			i.Nested = append(i.Nested, object)
		} else {
			i.Objects = append(i.Objects, object)
		}
	}
	switch {
	case nests && remote:
		r.notice(i, "/spec/kubeConfig", "puts Flux objects into another cluster, and they were not checked", "pipe the output of helm template to helmlatch check -")
	case nests && unknown != "":
		r.notice(i, "/metadata/name", "renders Flux objects, which may differ from those that were checked: "+unknown, unknownValuesFix)
	}
}

func (r rendered) notice(i *Installation, field, clause, fix string) {
	i.Notices = append(i.Notices, Notice(r.release, field, fmt.Sprintf("the chart of %s %s", r.release.ID(), clause), fix))
}
