package postbuild

import "github.com/helmlatch/helmlatch/internal/lib/secret"

// Placed is what an expression made of a Secret's variable.
type Placed struct {
	Value string
	// Name is the word of the result that Value is a part of, and Masked is that word without it.
	Name, Masked string
}

// span is a part of a Result's YAML.
type span struct{ start, end int }

// Secrets returns what the variables from Secrets became.
func (r Result) Secrets() (placed []Placed) {
	if len(r.spans) == 0 {
		return nil
	}
	text := string(r.YAML)
	for i, s := range r.spans {
		start, end := secret.WordAround(text, s.start, s.end)
		masked := text[start:s.start] + secret.Mask + text[s.end:end]
		if i > 0 && r.spans[i-1].end > start || i+1 < len(r.spans) && r.spans[i+1].start < end {
			masked = secret.Mask
		}
		placed = append(placed, Placed{text[s.start:s.end], text[start:end], masked})
	}
	return placed
}
