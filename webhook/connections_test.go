package webhook

import (
	"net"
	"testing"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// peer is a listener whose every connection comes from one host.
type peer struct {
	net.Listener
	net.Conn
	host string
}

func (p *peer) Accept() (net.Conn, error) { return p, nil }
func (p *peer) RemoteAddr() net.Addr      { return &net.TCPAddr{IP: net.ParseIP(p.host)} }
func (p *peer) Close() error              { return nil }

func TestAFullPortClosesTheOldestOfTheBusiestAddress(t *testing.T) {
	l := &listener{maxStrangers: 3, maxTrusted: 1}
	open := func(host string) *connection {
		l.Listener = &peer{host: host}
		c, err := l.Accept()
		testenv.Must(t, err)
		return c.(*connection)
	}
	isOpen := func(c *connection) bool { return c.ctx.Err() == nil }

	trusted, quiet := open("192.0.2.1"), open("192.0.2.2")
	trust(trusted.ctx)
	var flood []*connection
	for range 10 {
		flood = append(flood, open("192.0.2.1"))
	}
	for i, c := range flood {
		if isOpen(c) != (i >= 8) {
			t.Errorf("connection %d of the flood is open: %t", i, isOpen(c))
		}
	}
	if !isOpen(trusted) || !isOpen(quiet) {
		t.Error("the flood pushed out another's connection")
	}

	trust(flood[9].ctx)
	if isOpen(trusted) {
		t.Error("trusted connections have no bound")
	}
	for _, c := range append(flood, trusted, quiet) {
		testenv.Must(t, c.Close())
		trust(c.ctx)
	}
	if len(l.strangers)+len(l.trusted) != 0 {
		t.Errorf("closed connections still count: %+v %+v", l.strangers, l.trusted)
	}
}

func TestAClosedPortKeepsOnlyTheConnectionsInUse(t *testing.T) {
	l := &listener{Listener: &peer{host: "192.0.2.1"}, maxStrangers: 2, maxTrusted: 1}
	var open [2]*connection
	for i := range open {
		c, err := l.Accept()
		testenv.Must(t, err)
		open[i] = c.(*connection)
	}
	used, spare := open[0], open[1]
	trust(used.ctx)
	testenv.Must(t, l.Close())
	if used.ctx.Err() != nil || spare.ctx.Err() == nil {
		t.Errorf("the one in use: %v; the spare one: %v", used.ctx.Err(), spare.ctx.Err())
	}
}
