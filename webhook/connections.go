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

	mu sync.Mutex
	// A connection is a stranger's until it is trusted, so strangers push out only each other.
	strangers, trusted pool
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
	l.strangers.add(c)
	return c, nil
}

type connection struct {
	net.Conn
	listener *listener
	host     string
	// ctx is that of its requests. It ends with the connection, so that none outlives it waiting.
	ctx    context.Context
	cancel context.CancelFunc
	// pool is nil once it is closed. The listener's mutex guards it.
	pool *pool
}

type connectionKey struct{}

// trust marks the connection of a request as one that strangers cannot push out.
func trust(ctx context.Context) {
	c := ctx.Value(connectionKey{}).(*connection)
	l := c.listener
	l.mu.Lock()
	defer l.mu.Unlock()
	if c.pool == &l.strangers {
		c.leavePool()
		l.trusted.add(c)
	}
}

func (c *connection) Close() error {
	c.listener.mu.Lock()
	defer c.listener.mu.Unlock()
	return c.closeLocked()
}

func (c *connection) closeLocked() error {
	c.cancel()
	c.leavePool()
	return c.Conn.Close()
}

func (c *connection) leavePool() {
	p := c.pool
	if p == nil {
		return
	}
	c.pool = nil
	p.size--
	p.byHost[c.host] = slices.DeleteFunc(p.byHost[c.host], func(other *connection) bool { return other == c })
	if len(p.byHost[c.host]) == 0 {
		delete(p.byHost, c.host)
	}
}

// pool holds connections by their peer's address, oldest first.
type pool struct {
	size, maxSize int
	byHost        map[string][]*connection
}

func newPool(maxSize int) pool { return pool{maxSize: maxSize, byHost: map[string][]*connection{}} }

func (p *pool) add(c *connection) {
	c.pool = p
	p.size++
	p.byHost[c.host] = append(p.byHost[c.host], c)
	if p.size <= p.maxSize {
		return
	}
	var busiest []*connection
	for _, open := range p.byHost {
		if len(open) > len(busiest) {
			busiest = open
		}
	}
	_ = busiest[0].closeLocked() // Nothing more can be done about it.
}
