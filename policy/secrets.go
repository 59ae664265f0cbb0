package policy

import (
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
)

// hiddenPath names a field without the values of Secrets in its keys. Once keys are joined by dots, a short value is not recognised.
func hiddenPath(steps, secrets []string) string {
	pointer, set := "", secret.Of(secrets...)
	for _, step := range steps {
		pointer = field.Join(pointer, set.Hide(step))
	}
	return field.Path(pointer)
}
