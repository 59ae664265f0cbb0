package termtext

import (
	"fmt"
	"io"
	"sync"
)

// Console is where a command talks to its user. Every line passes through Clean.
type Console struct {
	In       io.Reader
	Out, Err io.Writer
	warned   sync.Map
}

// Printf writes a line of the result.
func (c *Console) Printf(format string, args ...any) {
	fmt.Fprintln(c.Out, Clean(fmt.Sprintf(format, args...)))
}

// Notef writes a line to standard error.
func (c *Console) Notef(format string, args ...any) {
	fmt.Fprintln(c.Err, Clean(fmt.Sprintf(format, args...)))
}

// Warn writes each warning once.
func (c *Console) Warn(texts ...string) {
	for _, text := range texts {
		if _, repeated := c.warned.LoadOrStore(text, true); !repeated {
			c.Notef("warning: %s", text)
		}
	}
}

// HandleWarningHeader lets client-go pass on the API server's warnings, admission's among them.
func (c *Console) HandleWarningHeader(_ int, _, text string) { c.Warn(text) }
