package secret

import (
	"bytes"
	"os"
	"strings"
)

// Writer hides the values of a Set in all that is written to a file.
type Writer struct {
	Set  *Set
	File *os.File
	// Formatted is for a result, such as JSON or a page. It is written in whole lines, until Flush.
	Formatted bool

	pending []byte
	// markup is set once the result has begun as an XML or HTML document.
	started, markup bool
}

func (w *Writer) Write(data []byte) (int, error) {
	if !w.Formatted {
		_, err := w.File.WriteString(w.Set.Hide(string(data)))
		return len(data), err
	}
	var err error
	end := bytes.LastIndexByte(data, '\n') + 1
	if end > 0 {
		w.pending = append(w.pending, data[:end]...)
		err = w.Flush()
	}
	w.pending = append(w.pending, data[end:]...)
	return len(data), err
}

// Flush writes a last line that has no end.
func (w *Writer) Flush() error {
	text := string(w.pending)
	if w.pending = nil; text == "" {
		return nil
	}
	if !w.started {
		w.started, w.markup = true, strings.HasPrefix(text, "<?xml") || strings.HasPrefix(text, "<!")
	}
	_, err := w.File.WriteString(w.Set.hideValues(hideURLs(text, w.markup), true))
	return err
}

// Fd lets callers tell a terminal.
func (w *Writer) Fd() uintptr { return w.File.Fd() }
