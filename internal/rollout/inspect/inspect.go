// Package inspect looks for what a release's post-renderers should have done, in Helm's storage and in the live objects.
package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/helmlatch/helmlatch/internal/chart/effects"
	"github.com/helmlatch/helmlatch/internal/cluster/installed"
	"github.com/helmlatch/helmlatch/internal/flux/drift"
	"github.com/helmlatch/helmlatch/internal/flux/live"
)

const (
	// maxListed bounds the effects, and the parts unchecked, that are listed for one release.
	maxListed = 20
	// waivedRule finds the same fault as NoEffect in a repository, so its waiver serves here too.
	waivedRule = "ineffective-post-renderer"
)

// Effect is something that a patch or an image entry should have brought about, and has not.
type Effect struct {
	State   drift.State `json:"state"`
	Entry   string      `json:"entry"`
	Message string      `json:"message"`
	Object  string      `json:"object,omitempty"`
	// Field, Expected and Found are set where one value differs.
	Field    string `json:"field,omitempty"`
	Expected string `json:"expected,omitempty"`
	Found    string `json:"found,omitempty"`
}

// Inspection is what Helm's storage and the live objects say of a release's post-renderers.
type Inspection struct {
	// State is empty if nothing is wrong. Otherwise it is that of the first of Effects, if there are any.
	State     drift.State
	Reason    string
	Effects   []Effect
	Unchecked []string
}

// Inspector looks at what Helm has installed. It looks at each revision of each generation once.
type Inspector struct {
	reader *installed.Reader
	known  map[string]Inspection
}

// New returns an Inspector that reads a cluster until ctx ends.
func New(ctx context.Context, config *rest.Config) (*Inspector, error) {
	reader, err := installed.New(ctx, config)
	return &Inspector{reader, map[string]Inspection{}}, err
}

// Inspect looks for the effects of a release's post-renderers. What the user may not read is
// listed as unchecked. An error means that the API server failed.
func (i *Inspector) Inspect(r *live.Release) (found Inspection, err error) {
	key := fmt.Sprint(r.ID, r.Whole.UID, r.Whole.Generation, r.Newest("deployed").Version)
	found, known := i.known[key]
	if !known {
		if found, err = i.inspect(r); err == nil {
			i.known[key] = found
		}
	}
	return found, err
}

func (i *Inspector) inspect(r *live.Release) (found Inspection, err error) {
	skip := func(cause any) (Inspection, error) {
		return Inspection{Unchecked: []string{fmt.Sprintf("its post-renderers are judged by its status alone, since %v", cause)}}, nil
	}
	deployed := r.Newest("deployed")
	switch {
	case r.Elsewhere:
		return skip("it is installed in another cluster")
	case deployed.Status == "":
		return skip("no Helm revision is deployed")
	}
	revision, err := i.reader.Revision(cmp.Or(r.Status.StorageNamespace, r.Whole.GetStorageNamespace()), deployed.Name, deployed.Version)
	if installed.IsUnavailable(err) {
		return skip(err)
	} else if err != nil {
		return found, fmt.Errorf("reading Helm's storage: %w", err)
	}
	result, err := effects.Check(&r.Whole.Spec, revision.Manifest, revision.Hooks)
	if err != nil {
		return skip(err)
	}
	findings := result.Findings
	if r.Condition(meta.ReadyCondition).Status == metav1.ConditionUnknown {
		found.Unchecked = append(found.Unchecked, "its live objects are not compared while Helm is changing them")
	} else {
		findings = append(findings, result.Live(func(id resid.ResId) ([]byte, error) {
			kind := schema.GroupVersionKind{Group: id.Group, Version: id.Version, Kind: id.Kind}
			return i.reader.Object(kind, cmp.Or(id.Namespace, deployed.Namespace), id.Name)
		})...)
	}
	found.add(findings, r, deployed.Version)
	if found.State != "" && found.State != drift.Overridden {
		return found, nil
	}
	// A removal leaves the same manifest whether it worked or had nothing to remove, which fails the upgrade.
	switch failure, err := i.LastFailure(r); {
	case installed.IsUnavailable(err):
		found.Unchecked = append(found.Unchecked, fmt.Sprintf("an upgrade failed, perhaps before Helm revision %d, and %v", deployed.Version, err))
	case err != nil:
		return found, err
	// Both times are helm-controller's, in seconds.
	case failure.Time.After(deployed.LastDeployed.Time):
		found.State, found.Reason = drift.NotApplied, fmt.Sprintf("Flux reports Ready, but an upgrade failed after Helm revision %d", deployed.Version)
	}
	return found, nil
}

func (found *Inspection) add(findings []effects.Finding, r *live.Release, revision int) {
	slices.SortStableFunc(findings, func(a, b effects.Finding) int { return cmp.Compare(a.Verdict, b.Verdict) })
	for _, f := range findings {
		effect := Effect{Entry: f.Entry, Message: f.String(), Object: f.Object, Field: f.Field, Expected: f.Expected, Found: f.Found}
		var reason string
		switch f.Verdict {
		case effects.Lacking:
			effect.State, reason = drift.NotApplied, "the manifest of Helm revision %d lacks an effect of theirs"
		case effects.Unmatched:
			effect.State, reason = drift.NoEffect, "an entry matches nothing in Helm revision %d"
		case effects.Overridden:
			effect.State, reason = drift.Overridden, "Helm revision %d has them, but a live object does not"
		default:
			found.Unchecked = append(found.Unchecked, f.String())
			continue
		}
		if effect.State == drift.NoEffect && slices.Contains(r.Allow, waivedRule) {
			continue
		}
		if found.Effects = append(found.Effects, effect); found.State == "" {
			found.State, found.Reason = effect.State, fmt.Sprintf(reason, revision)
		}
	}
	if more := len(found.Effects) - maxListed; more > 0 {
		found.Effects, found.Reason = found.Effects[:maxListed], fmt.Sprintf("%s (%d effects are not listed)", found.Reason, more)
	}
	if more := len(found.Unchecked) - maxListed; more > 0 {
		found.Unchecked = append(found.Unchecked[:maxListed], fmt.Sprintf("%d more effects cannot be decided", more))
	}
}

// LastFailure returns the last failure of a release that Flux has since reported Ready. Only an Event has it then.
func (i *Inspector) LastFailure(r *live.Release) (installed.Failure, error) {
	if r.Status.Failures == 0 || r.Condition(meta.ReadyCondition).Status != metav1.ConditionTrue {
		return installed.Failure{}, nil
	}
	return i.reader.LastFailure(r.Whole)
}
