package rollout

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/live"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// Workload is the progress of a Deployment, a StatefulSet or a DaemonSet.
type Workload struct {
	Kind graph.Kind
	graph.ID
	Containers []Container
	// Updated and Outdated count the pods of the current template and of earlier ones.
	Desired, Updated, Outdated, Ready int64
	Done                              bool
	// Problem is why its controller has given up.
	Problem string

	release graph.Ref
	absent  bool
}

// Container is a container of a workload's pods.
type Container struct {
	Name  string `json:"name"`
	Image string `json:"image"`
}

// Ref implements live.Object.
func (w *Workload) Ref() graph.Ref { return graph.Ref{Kind: w.Kind, ID: w.ID} }

// Progress returns the replica counts: "2/3 (1 outdated, 2 ready)".
func (w *Workload) Progress() string {
	if w.absent {
		return "not found"
	}
	return fmt.Sprintf("%d/%d (%d outdated, %d ready)", w.Updated, w.Desired, w.Outdated, w.Ready)
}

// decodeWorkload calls a workload done when "kubectl rollout status" would.
func decodeWorkload(kind graph.Kind, raw []byte) *Workload {
	var metadata metav1.ObjectMeta
	field.Fill([]byte(field.At(raw, "/metadata").Raw), &metadata)
	w := &Workload{Kind: kind, ID: graph.ID{Namespace: metadata.Namespace, Name: metadata.Name}, Desired: 1}
	// Operators copy the labels of their resources to the workloads that they make.
	if metav1.GetControllerOf(&metadata) == nil {
		w.release, _ = flux.AppliedBy(graph.KindRelease, metadata.Labels)
	}
	spec, status := field.At(raw, "/spec"), field.At(raw, "/status")
	field.Fill([]byte(spec.Get("template.spec.containers").Raw), &w.Containers)
	field.Fill([]byte(spec.Get("replicas").Raw), &w.Desired)

	count := func(name string) int64 { return status.Get(name).Int() }
	existing, available := count("replicas"), count("availableReplicas")
	w.Updated, w.Ready = count("updatedReplicas"), count("readyReplicas")
	switch kind {
	case flux.KindDaemonSet:
		existing, available = count("currentNumberScheduled"), count("numberAvailable")
		w.Desired, w.Updated, w.Ready = count("desiredNumberScheduled"), count("updatedNumberScheduled"), count("numberReady")
	case flux.KindStatefulSet:
		available = w.Ready
	}
	observed := count("observedGeneration") >= metadata.Generation
	if !observed {
		// The counts are of the template before.
		w.Updated = 0
	}
	w.Outdated = max(0, existing-w.Updated)

	toUpdate := max(0, w.Desired-spec.Get("updateStrategy.rollingUpdate.partition").Int())
	if spec.Get("updateStrategy.type").Str == "OnDelete" {
		toUpdate = 0
	}
	w.Done = observed && w.Updated >= toUpdate && existing <= w.Desired && available >= w.Desired
	if progressing := status.Get(`conditions.#(type=="Progressing")`); observed && progressing.Get("reason").Str == "ProgressDeadlineExceeded" {
		w.Problem = cmp.Or(progressing.Get("message").Str, progressing.Get("reason").Str)
	}
	return w
}

var workloadKinds = []graph.Kind{flux.KindDeployment, flux.KindStatefulSet, flux.KindDaemonSet}

// workloadsOf finds a release's workloads by its inventory and by their labels. The inventory alone
// will not do: it is stored only after an install or upgrade, and not at all before Flux 2.8.
func workloadsOf(c *Snapshot, s *Status, r *live.Release) (found []*Workload) {
	if r.Elsewhere {
		s.note("its workloads are in another cluster, so it is judged by its status alone")
		return nil
	}
	namespaces, listed := []string{r.Whole.GetReleaseNamespace()}, map[graph.Ref]bool{}
	if r.Status.Inventory != nil {
		for _, entry := range r.Status.Inventory.Entries {
			if ref := flux.InventoryRef(entry.ID); slices.Contains(workloadKinds, ref.Kind) {
				namespaces, listed[ref] = append(namespaces, ref.Namespace), true
			}
		}
	}
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(namespaces))) {
		for _, kind := range workloadKinds {
			workloads, readable := list[*Workload](c, kind, namespace)
			if !readable {
				s.note("cannot read all workloads in %s, so it is judged by its status alone", namespace)
				continue
			}
			for _, w := range workloads {
				if listed[w.Ref()] || w.release == s.Ref {
					found = append(found, w)
					delete(listed, w.Ref())
				}
			}
			for ref := range listed {
				if ref.Kind == kind && ref.Namespace == namespace && r.Ready() && r.SkippedWait() {
					found = append(found, &Workload{Kind: kind, ID: ref.ID, absent: true})
				}
			}
		}
	}
	slices.SortFunc(found, func(a, b *Workload) int { return a.Ref().Compare(b.Ref()) })
	return found
}

func unfinished(workloads []*Workload) []Wait {
	var waits []Wait
	for _, w := range workloads {
		switch s := (&Status{Ref: w.Ref()}); {
		case w.Done:
		case w.absent:
			waits = append(waits, waitsFor(s.in(Missing, "does not exist", "")))
		case w.Problem != "":
			waits = append(waits, waitsFor(s.end(Failed, "passed its progress deadline at "+w.Progress(), w.Problem)))
		default:
			waits = append(waits, waitsFor(s.in(Starting, "is at "+w.Progress(), "")))
		}
	}
	return waits
}
