package termtext

import (
	"bytes"
	"testing"
)

func TestClean(t *testing.T) {
	for text, want := range map[string]string{
		"apps/web → db":         "apps/web → db",
		"a\n::error::b\r\tc":    "a ::error::b  c",
		"\x1b[2Jgone\x07":       `\x1b[2Jgone\a`,
		"left\u202eright\u009b": `left\u202eright\u009b`,
		"bad\xff":               "bad\ufffd",
	} {
		if got := Clean(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestColourOnlyOnATerminal(t *testing.T) {
	if got := NewPainter(&bytes.Buffer{}).Paint(Red, "x"); got != "x" {
		t.Errorf("got %q", got)
	}
	if got := Painter(true).Paint(Red, "x"); got != "\x1b[31mx\x1b[0m" {
		t.Errorf("got %q", got)
	}
}
