package service

import (
	"fmt"
	"net"
	"strconv"
)

// An Address is a place where a service may listen.
type Address struct {
	host     string // as it was written
	tcp      *net.TCPAddr
	anywhere bool // whether it may be other than loopback, and so be called by any name
}

// ParseAddress reads HOST:PORT. It refuses an address that other machines could reach, unless anywhere is set,
// as it is with authentication. A name is resolved once, so what is checked is what is listened on.
func ParseAddress(text string, anywhere bool) (Address, error) {
	host, _, err := net.SplitHostPort(text)
	if err != nil {
		return Address{}, fmt.Errorf("expected HOST:PORT, such as 127.0.0.1:8339, but got %q", text)
	}
	tcp, err := net.ResolveTCPAddr("tcp", text)
	if err != nil {
		return Address{}, err
	}
	if !tcp.IP.IsLoopback() && !anywhere {
		return Address{}, fmt.Errorf("other machines could reach %q, and there is no authentication: "+
			"use 127.0.0.1:%d, or add --auth.tokens-file, basic_auth_users in --web.config.file, or --web.insecure", text, tcp.Port)
	}
	return Address{host, tcp, anywhere}, nil
}

func (a Address) listen() (net.Listener, error) {
	listener, err := net.ListenTCP("tcp", a.tcp)
	if err != nil {
		return nil, fmt.Errorf("%w (choose another address with --web.listen-address)", err)
	}
	return listener, nil
}

// URL returns where a client on this machine finds the service, with no slash at the end.
func (d *door) URL() string {
	at := d.listener.Addr().(*net.TCPAddr)
	scheme := "http://"
	if d.access.web.tls {
		scheme = "https://"
	}
	if at.IP.IsUnspecified() {
		return scheme + "localhost:" + strconv.Itoa(at.Port)
	}
	return scheme + at.String()
}
