package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"time"
)

const (
	// net/http allows 4 KiB more, which fits a bearer token. Parsed, that many short lines take 100 KiB.
	maxHeaderBytes = 1
	// The webhook's port holds so many connections that have named no secret path yet, and so many that have.
	// An API server opens one for each write in flight, so they cannot be much lower.
	maxStrangers, maxTrusted = 512, 1024
	// The other ports serve a few probes and scrapers.
	maxOtherConnections = 64
)

// port is an HTTP server whose memory is bounded, whoever connects. controller-runtime's
// servers take any number of connections, each with a header of 1 MiB.
type port struct {
	addr    string
	handler http.Handler
	// tls is nil for plain HTTP.
	tls          *tls.Config
	maxStrangers int
	// drainTime is how long the calls in flight have at the end.
	drainTime time.Duration

	// socket is nil for a port that is off.
	socket net.Listener
}

func (p *port) listen(ctx context.Context) error {
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", p.addr)
	if err != nil {
		return err
	}
	p.socket = &listener{Listener: socket, maxStrangers: p.maxStrangers, maxTrusted: maxTrusted}
	if p.tls != nil {
		p.socket = tls.NewListener(p.socket, p.tls)
	}
	return nil
}

// serve answers until ctx ends, and then lets the calls in flight finish.
func (p *port) serve(ctx context.Context) error {
	if p.socket == nil {
		return nil
	}
	server := &http.Server{
		Handler: p.handler, MaxHeaderBytes: maxHeaderBytes, ReadTimeout: 10 * time.Second, IdleTimeout: 90 * time.Second,
		ConnContext: func(_ context.Context, c net.Conn) context.Context {
			if secure, ok := c.(*tls.Conn); ok {
				c = secure.NetConn()
			}
			return c.(*connection).ctx
		},
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(p.socket) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), p.drainTime)
	defer cancel()
	if err := server.Shutdown(draining); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return nil
}
