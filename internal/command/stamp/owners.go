package stamp

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/internal/flux/stamp"
)

// fieldManager owns what a write changes, until handBack.
const fieldManager = "helmlatch-stamp"

func isOurs(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == fieldManager }

// handBack returns the managed fields of now as the webhook would have left them:
// what our write took belongs to its owners of before, and the rest of it to nobody.
//
// spec.dependsOn is one field. Were it to stay ours, its applier would find
// nothing to apply, and a dependsOn deleted from Git would stay in the cluster.
func handBack(before, now []metav1.ManagedFieldsEntry) ([]metav1.ManagedFieldsEntry, error) {
	at := slices.IndexFunc(now, isOurs)
	if at < 0 {
		return now, nil
	}
	taken, err := stamp.FieldsOf(now[at])
	if err != nil {
		return nil, err
	}
	entries := slices.DeleteFunc(slices.Clone(now), isOurs)
	for _, owner := range before {
		had, err := stamp.FieldsOf(owner)
		if err != nil {
			return nil, err
		}
		lost := had.Intersection(taken)
		if lost.Empty() || isOurs(owner) {
			continue
		}
		i := slices.IndexFunc(entries, func(e metav1.ManagedFieldsEntry) bool {
			return e.Manager == owner.Manager && e.Operation == owner.Operation &&
				e.Subresource == owner.Subresource && (e.APIVersion == owner.APIVersion || stamp.IsBeta(owner.APIVersion)) // The webhook moves those to v2.
		})
		if i < 0 {
			// The API server drops an entry that has lost its last field.
			owner.FieldsV1 = nil
			i, entries = len(entries), append(entries, owner)
		}
		if err := stamp.Grant(&entries[i], lost); err != nil {
			return nil, err
		}
	}
	return entries, nil
}
