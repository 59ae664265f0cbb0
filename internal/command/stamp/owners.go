package restamp

import (
	"bytes"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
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
	taken, err := fieldsOf(now[at])
	if err != nil {
		return nil, err
	}
	entries := slices.DeleteFunc(slices.Clone(now), isOurs)
	for _, owner := range before {
		had, err := fieldsOf(owner)
		if err != nil {
			return nil, err
		}
		lost := had.Intersection(taken)
		if lost.Empty() || isOurs(owner) {
			continue
		}
		i := slices.IndexFunc(entries, func(e metav1.ManagedFieldsEntry) bool {
			return e.Manager == owner.Manager && e.Operation == owner.Operation &&
				e.Subresource == owner.Subresource && e.APIVersion == owner.APIVersion
		})
		if i < 0 {
			// The API server drops an entry that has lost its last field.
			owner.FieldsV1 = nil
			i, entries = len(entries), append(entries, owner)
		}
		if err := grant(&entries[i], lost); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func fieldsOf(entry metav1.ManagedFieldsEntry) (*fieldpath.Set, error) {
	fields := &fieldpath.Set{}
	if entry.FieldsV1 == nil {
		return fields, nil
	}
	if err := fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())); err != nil {
		return nil, fmt.Errorf("reading the fields of %s: %w", entry.Manager, err)
	}
	return fields, nil
}

func grant(entry *metav1.ManagedFieldsEntry, fields *fieldpath.Set) error {
	owned, err := fieldsOf(*entry)
	if err != nil {
		return err
	}
	raw, err := owned.Union(fields).ToJSON()
	entry.FieldsV1 = metav1.NewFieldsV1(string(raw))
	return err
}
