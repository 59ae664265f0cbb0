package secret

import (
	"bytes"
	"os"
)

// Writer hides the values of a Set in all that is written to a file.
type Writer struct {
	Set  *Set
	File *os.File
	// Formatted is for a result, such as JSON or a page. It is written in whole lines, until Flush.
	Formatted bool

	pending []byte
}

func (w *Writer) Write(data []byte) (int, error) {
	if !w.Formatted {
		return len(data), w.write(data)
	}
	end := bytes.LastIndexByte(data, '\n') + 1
	var err error
	if end > 0 {
		w.pending = append(w.pending, data[:end]...)
		err = w.Flush()
	}
	w.pending = append(w.pending, data[end:]...)
	return len(data), err
}

// Flush writes a last line that has no end.
func (w *Writer) Flush() error {
	pending := w.pending
	if w.pending = nil; len(pending) == 0 {
		return nil
	}
	return w.write(pending)
}

func (w *Writer) write(data []byte) error {
	_, err := w.File.WriteString(w.Set.hide(string(data), w.Formatted))
	return err
}

// Fd lets callers tell a terminal.
func (w *Writer) Fd() uintptr { return w.File.Fd() }
