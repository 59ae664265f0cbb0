package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/fair"
)

const (
	// largestReview is controller-runtime's limit. A review holds two objects of at most 3 MiB.
	largestReview = 7 << 20
	// headSize is how much of a review is read before its turn. The API server
	// writes the namespace first, and most reviews fit whole.
	headSize = 64 << 10
	// leastWeight bounds the number of calls in progress, however small they are.
	leastWeight = 16 << 10
	// arrivalTime is how long a caller has to send the head, and again for the rest.
	arrivalTime = 3 * time.Second
)

// intake bounds the bytes of the reviews that a replica works on, and shares
// them between namespaces. controller-runtime reads any number at once.
type intake struct {
	// A review that has arrived whole never waits behind one that may be slow to.
	whole, partial *fair.Queue
}

func newIntake() *intake {
	return &intake{whole: fair.New(16<<20, 4<<20), partial: fair.New(20<<20, largestReview)}
}

var heads = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// read waits for a call's turn, and returns its review, which is valid until
// done is called. With an error it returns as much of the head as there is.
func (in *intake) read(ctx context.Context, w http.ResponseWriter, r *http.Request) (review []byte, done func(), err error) {
	// A writer without deadlines has no socket.
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(arrivalTime))
	buffer := heads.Get().(*bytes.Buffer)
	recycle := func() {
		buffer.Reset()
		heads.Put(buffer)
	}
	_, err = buffer.ReadFrom(io.LimitReader(r.Body, headSize))
	head := buffer.Bytes()
	size, queue := len(head), in.whole
	if size == headSize {
		size, queue = int(r.ContentLength), in.partial
	}
	switch {
	case r.Method != http.MethodPost:
		return head, recycle, errors.New("the review is not valid: it must be sent by POST")
	case err != nil:
		return head, recycle, fmt.Errorf("the review could not be read: %w", err)
	case !bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")): // controller-runtime would parse it as YAML, at any cost.
		return head, recycle, errors.New("the review is not valid: it is not a JSON object")
	case size >= largestReview:
		return head, recycle, fmt.Errorf("the review is larger than the limit of %d MiB", largestReview>>20)
	case size < 0: // It has no Content-Length.
		size = largestReview
	}
	release, err := queue.Acquire(fair.WithTenant(ctx, gjson.GetBytes(head, "request.namespace").Str), max(size, leastWeight))
	if err != nil {
		return head, recycle, tooBusy(err)
	}
	done = func() { release(); recycle() }
	if queue == in.whole {
		return head, done, nil
	}
	_ = connection.SetReadDeadline(time.Now().Add(arrivalTime))
	all := bytes.NewBuffer(append(make([]byte, 0, size+bytes.MinRead), head...))
	if _, err := all.ReadFrom(io.LimitReader(r.Body, int64(size-headSize))); err != nil {
		return head, done, fmt.Errorf("the review could not be read: %w", err)
	}
	return all.Bytes(), done, nil
}

func tooBusy(cause error) error {
	return fmt.Errorf("this namespace has more writes waiting than helmlatch could judge (%w); retry %s", cause, flux.TransientMark)
}
