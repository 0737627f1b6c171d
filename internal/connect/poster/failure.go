package poster

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
)

// judge returns nil for an answer that takes the body. Only a status that blames what the results hold refuses them:
// any other would set every result aside for one wrong setting.
func judge(to Target, answer *http.Response, text []byte) error {
	code := answer.StatusCode
	if code/100 == 2 {
		return nil
	}
	err := fmt.Errorf("%s answered %d %s", to.Name, code, http.StatusText(code))
	switch code {
	case http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity,
		http.StatusRequestHeaderFieldsTooLarge:
		if code == http.StatusBadRequest && to.URL.Scheme == "http" && wantsTLS(text) {
			return fmt.Errorf("%w: its port speaks TLS, so write https://", err)
		}
		return &connect.Refusal{Err: err, Vague: true}
	case http.StatusUnauthorized, http.StatusForbidden:
		err = fmt.Errorf("%w: check the sink's credentials", err)
	}
	if code/100 == 3 {
		err = fmt.Errorf("%w: redirects are not followed, so give the URL that it leads to", err)
	}
	if pause := retryAfter(answer.Header); pause > 0 {
		return &connect.Delay{Err: err, Pause: pause}
	}
	return err
}

// wantsTLS knows how Go's server, nginx and Apache answer plain HTTP on a port for TLS.
func wantsTLS(text []byte) bool {
	return bytes.Contains(text, []byte("HTTPS server")) || bytes.Contains(text, []byte("HTTPS port")) || bytes.Contains(text, []byte("SSL-enabled server"))
}

// retryAfter reads seconds or a date. It measures a date from the server's own, as the two clocks may differ.
func retryAfter(h http.Header) time.Duration {
	text := h.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 64); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(min(seconds, math.MaxInt32)) * time.Second
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	if now, err := http.ParseTime(h.Get("Date")); err == nil {
		return until.Sub(now)
	}
	return time.Until(until)
}

// cause tells why a request got no answer, with no part of its URL.
func cause(err error, timeout time.Duration) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		return "the server ended the handshake (" + op.Err.Error() + "): check cert_file and key_file"
	}
	switch {
	case is[*net.DNSError](err):
		return "its host's name cannot be resolved"
	case errors.Is(err, context.DeadlineExceeded):
		return "no answer within the timeout of " + timeout.String()
	case errors.Is(err, context.Canceled):
		return "the sink was stopped"
	case is[x509.UnknownAuthorityError](err):
		return "its certificate is from an unknown authority: name that in tls.ca_file"
	case is[x509.HostnameError](err):
		return "its certificate is for another host: check the URL, or set tls.server_name"
	case is[*tls.CertificateVerificationError](err):
		return "its certificate has expired, or is not valid for a server"
	case errors.Is(err, http.ErrSchemeMismatch), is[tls.RecordHeaderError](err):
		return "its port does not speak TLS"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "it hung up with no answer"
	}
	return "the exchange broke off, or was not valid HTTP"
}

func is[E error](err error) bool { return errors.As(err, new(E)) }
