package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/fair"
)

const (
	// maxReview is controller-runtime's limit. A review holds two objects of at most 3 MiB.
	maxReview = 7 << 20
	// headSize is how much of a review is read before its turn. The API server
	// writes the namespace first, and most reviews fit whole.
	headSize = 64 << 10
	// minWeight bounds the number of calls in progress, however small they are.
	minWeight = 16 << 10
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
	return &intake{whole: fair.New(16<<20, 4<<20), partial: fair.New(20<<20, maxReview)}
}

// await reads the head of a review into a buffer, and waits for its turn, which lasts until done
// is called. After an error the buffer has as much of the head as there is.
func (in *intake) await(ctx context.Context, w http.ResponseWriter, r *http.Request, buffer *bytes.Buffer) (done func(), err error) {
	// A writer without deadlines has no socket.
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(arrivalTime))
	buffer.Reset()
	buffer.Grow(int(min(r.ContentLength, headSize)) + bytes.MinRead)
	_, err = buffer.ReadFrom(io.LimitReader(r.Body, headSize))
	head := buffer.Bytes()
	size, queue := len(head), in.whole
	if size == headSize {
		size, queue = int(r.ContentLength), in.partial
	}
	switch {
	case r.Method != http.MethodPost:
		return nil, errors.New("the review is not valid: it must be sent by POST")
	case err != nil:
		return nil, fmt.Errorf("the review could not be read: %w", err)
	case !bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")): // controller-runtime would parse it as YAML, at any cost.
		return nil, errors.New("the review is not valid: it is not a JSON object")
	case size >= maxReview:
		return nil, fmt.Errorf("the review is larger than the limit of %d MiB", maxReview>>20)
	case size < 0: // It has no Content-Length.
		size = maxReview
	}
	done, err = queue.Acquire(fair.WithTenant(ctx, gjson.GetBytes(head, "request.namespace").Str), max(size, minWeight))
	if err != nil {
		return nil, tooBusy(err)
	}
	_ = connection.SetReadDeadline(time.Now().Add(arrivalTime))
	return done, nil
}

func tooBusy(cause error) error {
	return fmt.Errorf("this namespace has more writes waiting than helmlatch could judge (%w); retry %s", cause, flux.TransientMark)
}
