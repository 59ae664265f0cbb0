package render

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"

	"github.com/helmlatch/helmlatch/internal/chart/fault"
	"github.com/helmlatch/helmlatch/internal/chart/postrender"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/yamlguard"
)

// guard names the YAML that is beyond a limit. The limits of the process would stop it later, and could not say where.
func guard(name string, text []byte) error {
	if err := yamlguard.Check(text); err != nil {
		return fault.New(fault.Limit, "%s is not read: %v", name, err)
	}
	return nil
}

// guardChart checks the files that Helm parses when it loads a chart and its subcharts.
func guardChart(folder string, files []*archive.BufferedFile) (err error) {
	for _, f := range files {
		switch name := path.Join(folder, f.Name); {
		case slices.Contains([]string{"Chart.yaml", "Chart.lock", "values.yaml", "requirements.yaml", "requirements.lock"}, path.Base(name)):
			err = guard(name, f.Data)
		case path.Base(path.Dir(name)) == "charts" && path.Ext(name) == ".tgz":
			packed, _ := archive.LoadArchiveFiles(bytes.NewReader(f.Data)) // Helm reports a broken one.
			err = guardChart(name, packed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// guardValues checks the keys that valuesFrom reads as YAML.
func (r *rendering) guardValues() error {
	for _, from := range r.Spec.ValuesFrom {
		if object := from.Kind + "/" + from.Name; from.TargetPath == "" {
			if err := guard(from.GetValuesKey()+" of "+object, []byte(r.Data[object][from.GetValuesKey()])); err != nil {
				return err
			}
		}
	}
	return nil
}

// guardManifest checks the output of the templates, and the patches for it.
func (r *rendering) guardManifest(files map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasPrefix(path.Base(name), "_") {
			continue
		}
		if err := guard("the output of "+name, []byte(files[name])); err != nil {
			return err
		}
	}
	for _, e := range postrender.Entries(r.Spec.PostRenderers) {
		if err := guard(field.Path(e.Field), []byte(strings.TrimSpace(e.Patch.Patch))); err != nil {
			return err
		}
	}
	return nil
}
