package repo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/confine"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
	"github.com/helmlatch/helmlatch/policy"
)

// Policies reads the HelmReleasePolicies of a file, or of every manifest
// under a folder. It refuses a path with none, or with one that is not valid or has a dead part.
// The doubts are the parts that may be dead.
func Policies(path string) (policies []*policy.Policy, doubts []policy.Finding, err error) {
	docs, refusals, err := readManifests(path, yamlfile.Options{})
	if err != nil {
		return nil, nil, err
	}
	for _, d := range docs {
		if d.Kind != string(flux.KindPolicy) && !strings.HasPrefix(d.APIVersion, "helmlatch.io/") {
			continue
		}
		if !flux.Reads(d.APIVersion, d.Kind) {
			field, fix := mistypedPolicy(d.APIVersion, d.Kind)
			refusals = append(refusals, policy.Finding{Position: d.Locate(field), Message: "not a policy: " + fix})
			continue
		}
		_, metadataErr := flux.Decode(d.JSON, "")
		p, err := policy.Decode(d.JSON)
		err = errors.Join(metadataErr, err)
		for _, fault := range FaultsOf(err) {
			refusals = append(refusals, policy.Finding{Position: d.Locate(fault.Field), Message: fault.Error()})
		}
		if err != nil {
			continue
		}
		policies = append(policies, p)
		for _, part := range p.DeadParts() {
			p := policy.Finding{Rule: ruleOfDeadPart(part.Certain), Position: d.Locate(part.Field), Message: part.String()}
			if part.Certain {
				refusals = append(refusals, p)
			} else {
				doubts = append(doubts, p)
			}
		}
	}
	if len(policies) == 0 && len(refusals) == 0 {
		return nil, nil, fmt.Errorf("%s holds no HelmReleasePolicy", path)
	}
	return policies, doubts, errors.Join(refusals...)
}

// CRDs reads the CustomResourceDefinitions of a file, or of every manifest under a folder. It refuses a path with none.
func CRDs(path string) (crds []*inventory.Object, _ error) {
	docs, faults, err := readManifests(path, yamlfile.Options{Whole: true})
	if err != nil || len(faults) > 0 {
		return nil, errors.Join(append(faults, err)...)
	}
	for _, d := range docs {
		if d.Kind == "CustomResourceDefinition" {
			crds = append(crds, &inventory.Object{APIVersion: d.APIVersion, Kind: d.Kind, Name: d.Name, JSON: d.JSON})
		}
	}
	if len(crds) == 0 {
		return nil, fmt.Errorf("%s holds no CustomResourceDefinition", path)
	}
	return crds, nil
}

func readManifests(path string, o yamlfile.Options) (all []*yamlfile.Document, faults []error, _ error) {
	files, err := manifestFiles(path)
	for _, file := range files {
		data, err := yamlfile.ReadFile(file)
		if err != nil {
			return nil, nil, err
		}
		docs, problems := yamlfile.Read(file, data, o)
		all = append(all, docs...)
		for _, p := range problems {
			faults = append(faults, p)
		}
	}
	return all, faults, err
}

func manifestFiles(path string) (files []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil // Reading it says what is wrong.
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && confine.InGit(name) {
			return fs.SkipDir
		}
		if err == nil && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name)) {
			files = append(files, filepath.Join(path, name))
		}
		return err
	})
	return files, err
}
