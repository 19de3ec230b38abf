package agent

import (
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"
)

// parseURL checks the controller's address. Its errors do not quote it, since it may hold a password.
func parseURL(text string, allowPlainHTTP bool) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Hostname() == "" || (u.Scheme != "https" && u.Scheme != "http"):
		return nil, invalid("URL must have the form https://host[:port][/path]")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return nil, invalid("URL must have no user, query or fragment")
	case u.Scheme == "http" && !allowPlainHTTP && !isLoopback(u.Hostname()):
		return nil, invalid("%w: use https, or set AllowPlainHTTP", ErrPlainHTTP)
	}
	return u, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || (err == nil && address.IsLoopback())
}

// newTransport speaks HTTP/1.1 alone. There a request that times out takes its connection with it, so
// a dead connection is never used twice.
func newTransport(loopbackOnly bool, timeout time.Duration, tlsConfig *tls.Config) *http.Transport {
	dialer := &net.Dialer{Timeout: timeout}
	transport := &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            dialer.DialContext,
		TLSHandshakeTimeout:    timeout,
		IdleConnTimeout:        90 * time.Second,
		MaxIdleConnsPerHost:    5, // one for each of an Agent's goroutines
		MaxResponseHeaderBytes: 64 << 10,
	}
	if tlsConfig != nil {
		transport.TLSClientConfig = tlsConfig.Clone()
		transport.TLSClientConfig.NextProtos = nil // it may offer HTTP/2
	}
	if loopbackOnly {
		transport.Proxy, dialer.Control = nil, requireLoopback
	}
	return transport
}

// requireLoopback checks the resolved address, since a resolver may send "localhost" anywhere.
func requireLoopback(_, address string, _ syscall.RawConn) error {
	if resolved, err := netip.ParseAddrPort(address); err != nil || !resolved.Addr().IsLoopback() {
		return ErrPlainHTTP
	}
	return nil
}
