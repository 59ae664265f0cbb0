package webhook

import (
	"context"
	"net"
	"slices"
	"sync"
)

// listener bounds the open connections of a port. At the bound it does not stop
// accepting, since strangers could then keep the API server out. It closes the
// oldest connection of the address that has the most.
type listener struct {
	net.Listener
	maxStrangers, maxTrusted int

	mu sync.Mutex
	// Both are oldest first. A connection is a stranger's until it is trusted, so strangers push out only each other.
	strangers, trusted []*connection
}

func (l *listener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &connection{Conn: accepted, listener: l}
	c.host, _, _ = net.SplitHostPort(accepted.RemoteAddr().String()) // A TCP address has both.
	c.ctx, c.cancel = context.WithCancel(context.WithValue(context.Background(), connectionKey{}, c))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.strangers = addConnection(l.strangers, c, l.maxStrangers)
	return c, nil
}

// Close also ends the connections that are not trusted, such as the spare ones of an API server. While it shuts
// down, net/http would leave an unused one open for 5 s, and then drop the call that comes on it.
func (l *listener) Close() error {
	err := l.Listener.Close()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.strangers {
		_ = c.end() // Nothing more can be done about it.
	}
	return err
}

type connection struct {
	net.Conn
	listener *listener
	host     string
	// ctx is that of its requests. It ends with the connection, so that none outlives it waiting.
	ctx    context.Context
	cancel context.CancelFunc
}

type connectionKey struct{}

// trust marks the connection of a request as one that strangers cannot push out.
func trust(ctx context.Context) {
	c := ctx.Value(connectionKey{}).(*connection)
	l := c.listener
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.Index(l.strangers, c); i >= 0 {
		l.strangers = slices.Delete(l.strangers, i, i+1)
		l.trusted = addConnection(l.trusted, c, l.maxTrusted)
	}
}

func (c *connection) Close() error {
	l, isThis := c.listener, func(other *connection) bool { return other == c }
	l.mu.Lock()
	defer l.mu.Unlock()
	l.strangers, l.trusted = slices.DeleteFunc(l.strangers, isThis), slices.DeleteFunc(l.trusted, isThis)
	return c.end()
}

func (c *connection) end() error {
	c.cancel()
	return c.Conn.Close()
}

// addConnection appends a connection, and closes one if that makes too many.
func addConnection(open []*connection, added *connection, limit int) []*connection {
	if open = append(open, added); len(open) <= limit {
		return open
	}
	counts, most := map[string]int{}, 0
	for _, c := range open {
		counts[c.host]++
		most = max(most, counts[c.host])
	}
	i := slices.IndexFunc(open, func(c *connection) bool { return counts[c.host] == most })
	_ = open[i].end() // Nothing more can be done about it.
	return slices.Delete(open, i, i+1)
}
