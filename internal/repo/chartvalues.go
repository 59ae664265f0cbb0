package repo

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/chart/render"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/repo/postbuild"
)

const unknownValuesFix = "give the variables with --var, or keep the values that decide it outside of Secrets"

// chartValues is a release as its chart sees it.
type chartValues struct {
	render.Release
	// unknown, if set, names a value that is not known here.
	unknown string
}

// valuesOf gathers a release's spec, and the ConfigMaps and Secrets of its valuesFrom.
func valuesOf(s *step) (chartValues, error) {
	o := s.object
	v := chartValues{Release: render.Release{ID: o.ID(), Data: map[string]map[string]string{}, Hidden: slices.Clip(o.Secrets)}, unknown: o.UnknownValues}
	if fault := flux.DecodeField("/spec", []byte(valueAt(o.Whole(), "/spec").Raw), &v.Spec); fault != nil {
		return v, fmt.Errorf("its %s %s", field.Path(fault.Field), fault.Cause)
	}
	spec, _ := json.Marshal([]any{v.ID, v.Spec}) // It was decoded from JSON.
	if bytes.Contains(spec, []byte(`"ENC[`)) {
		v.unknown = cmp.Or(v.unknown, "some of its values are encrypted")
	} else if !o.Final && bytes.Contains(spec, []byte("${")) {
		v.unknown = cmp.Or(v.unknown, "it holds a variable whose value is not known here")
	}
	references := v.Spec.ValuesFrom[:0]
	for _, ref := range v.Spec.ValuesFrom {
		name, key := ref.Kind+"/"+ref.Name, ref.GetValuesKey()
		text, found, decided := "", false, true
		complete := s.home.entries(named(ref.Kind, o.Namespace, ref.Name), 0, func(e entry) {
			if e.name == key {
				text, found, decided = e.text, true, e.from.Final || !strings.Contains(e.text, "${")
				v.Hidden = append(v.Hidden, e.from.Secrets...)
			}
		})
		if v.Data[name] == nil {
			v.Data[name] = map[string]string{}
		}
		lacks := postbuild.IsEncrypted(text) || !found && !complete
		if lacks || !decided {
			v.unknown = cmp.Or(v.unknown, fmt.Sprintf("not all of %s %s is known here", ref.Kind, ref.Name))
		}
		switch {
		case lacks && (ref.TargetPath == "" || ref.Optional && !found):
			continue
		case lacks:
			// Any text meets a chart's demand that the value be set. No object can have this name.
			ref.Kind, ref.Name, ref.ValuesKey = "ConfigMap", "?", "value"
			v.Data["ConfigMap/?"] = map[string]string{"value": "unknown"}
		case found:
			v.Data[name][key] = text
		}
		references = append(references, ref)
	}
	v.Spec.ValuesFrom = references
	return v, nil
}
