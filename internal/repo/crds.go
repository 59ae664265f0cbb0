package repo

import (
	"fmt"

	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// CRDs reads the CustomResourceDefinitions of a file, or of every manifest under a folder. It refuses a path with none.
func CRDs(path string) (crds []*inventory.Object, err error) {
	files, err := manifestFiles(path)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		data, err := yamlfile.ReadFile(file)
		if err != nil {
			return nil, err
		}
		docs, problems := yamlfile.Read(file, data, yamlfile.Options{Whole: true})
		if len(problems) > 0 {
			return nil, problems[0]
		}
		for _, d := range docs {
			if d.Kind == "CustomResourceDefinition" {
				crds = append(crds, &inventory.Object{APIVersion: d.APIVersion, Kind: d.Kind, Name: d.Name, JSON: d.JSON})
			}
		}
	}
	if len(crds) == 0 {
		return nil, fmt.Errorf("%s holds no CustomResourceDefinition", path)
	}
	return crds, nil
}
