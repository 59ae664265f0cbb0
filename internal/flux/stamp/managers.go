package stamp

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// moveManagers returns the operation, if any, that restates the managed fields of beta versions in the object's own.
//
// On each write, the API server converts the release to the version of each of
// its field managers, and a gate does not fit a beta schema. An apply through v2
// then fails with "field not declared in schema", and an update erases the
// managed fields. Flux's versions need no conversion, so the paths stay the same.
func (c *current) moveManagers() ([]Operation, error) {
	if !bytes.Contains(c.Metadata.ManagedFields, []byte(betaVersions)) {
		return nil, nil
	}
	var before, after []metav1.ManagedFieldsEntry
	if err := json.Unmarshal(c.Metadata.ManagedFields, &before); err != nil {
		return nil, fmt.Errorf("metadata.managedFields: %w", err)
	}
	if !slices.ContainsFunc(before, func(e metav1.ManagedFieldsEntry) bool { return IsBeta(e.APIVersion) }) {
		return nil, nil
	}
	places := map[metav1.ManagedFieldsEntry]int{}
	for _, e := range before {
		if IsBeta(e.APIVersion) {
			e.APIVersion = c.APIVersion
		}
		// A manager has an entry for each version that it updates through.
		key := metav1.ManagedFieldsEntry{Manager: e.Manager, Operation: e.Operation, APIVersion: e.APIVersion, Subresource: e.Subresource}
		if i, seen := places[key]; !seen {
			places[key], after = len(after), append(after, e)
		} else if fields, err := FieldsOf(e); err != nil {
			return nil, err
		} else if err := Grant(&after[i], fields); err != nil {
			return nil, err
		}
	}
	return []Operation{{"replace", "/metadata/managedFields", after}}, nil
}

// FieldsOf returns the fields that a manager owns.
func FieldsOf(entry metav1.ManagedFieldsEntry) (*fieldpath.Set, error) {
	fields := &fieldpath.Set{}
	if entry.FieldsV1 == nil {
		return fields, nil
	}
	if err := fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())); err != nil {
		return nil, fmt.Errorf("reading the fields of %s: %w", entry.Manager, err)
	}
	return fields, nil
}

// Grant adds to the fields that a manager owns.
func Grant(entry *metav1.ManagedFieldsEntry, fields *fieldpath.Set) error {
	owned, err := FieldsOf(*entry)
	if err != nil {
		return err
	}
	raw, err := owned.Union(fields).ToJSON()
	entry.FieldsV1 = metav1.NewFieldsV1(string(raw))
	return err
}
