package field

import "slices"

// WithoutEmpty drops from decoded JSON, in place, the fields that are null, an empty list or map, or
// one of the scalars in alsoEmpty. Some ways of applying an object drop them too. It returns nil if nothing is left.
func WithoutEmpty(value any, alsoEmpty ...any) any {
	switch v := value.(type) {
	case map[string]any:
		for key := range v {
			if v[key] = WithoutEmpty(v[key], alsoEmpty...); v[key] == nil {
				delete(v, key)
			}
		}
		if len(v) == 0 {
			return nil
		}
	case []any:
		for i := range v {
			v[i] = WithoutEmpty(v[i], alsoEmpty...)
		}
		if len(v) == 0 {
			return nil
		}
	default:
		if slices.Contains(alsoEmpty, value) {
			return nil
		}
	}
	return value
}
