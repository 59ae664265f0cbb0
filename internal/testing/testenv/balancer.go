package testenv

import (
	"io"
	"net"
	"slices"
	"sync"
)

// balancer stands in for a Service: each new connection goes to the next ready
// replica and stays there. So it takes concurrent writes to reach every replica.
type balancer struct {
	listener net.Listener

	mu       sync.Mutex
	backends []string
	turn     int
}

func newBalancer() (*balancer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	b := &balancer{listener: listener}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go b.forward(conn)
		}
	}()
	return b, nil
}

func (b *balancer) port() int { return b.listener.Addr().(*net.TCPAddr).Port }

func (b *balancer) close() { _ = b.listener.Close() }

func (b *balancer) add(addr string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.backends = append(b.backends, addr)
}

func (b *balancer) remove(addr string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.backends = slices.DeleteFunc(b.backends, func(backend string) bool { return backend == addr })
}

func (b *balancer) next() (addr string, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.backends) == 0 {
		return "", false
	}
	b.turn++
	return b.backends[b.turn%len(b.backends)], true
}

func (b *balancer) forward(front net.Conn) {
	defer front.Close()
	addr, ok := b.next()
	if !ok {
		return
	}
	back, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	go func() {
		defer back.Close()
		_, _ = io.Copy(back, front)
	}()
	_, _ = io.Copy(front, back)
}
