package field

import (
	"errors"
	"fmt"
	"testing"
)

func TestErrorsNameTheirField(t *testing.T) {
	annotation := Join(Join(Join("/metadata/annotations", "helmlatch.io/depends-on"), 1), "version")
	if annotation != "/metadata/annotations/helmlatch.io~1depends-on/1/version" {
		t.Errorf("got pointer %q", annotation)
	}
	err := fmt.Errorf("reading: %w", errors.Join(&Error{annotation, "is empty"}, errors.New("other"), &Error{"", "is a list"}))
	want := "[metadata.annotations[helmlatch.io/depends-on][1].version: is empty is a list]"
	if got := fmt.Sprint(Errors(err)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
