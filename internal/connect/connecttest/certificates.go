package connecttest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"
)

// Certificates are the paths of PEM files: an authority, and what it has signed for a server on loopback and for a client.
type Certificates struct {
	CA, ServerCert, ServerKey, ClientCert, ClientKey string

	// Server and Client are ready for a server and a client within the test. To demand a client's certificate, set
	// the server's ClientAuth.
	Server, Client *tls.Config
}

// NewCertificates makes a new authority. The server is 127.0.0.1 and localhost, and the client's common name is "client".
func NewCertificates(t testing.TB) Certificates {
	t.Helper()
	dir := t.TempDir()
	issue := func(name string, c *x509.Certificate, by *tls.Certificate) (pair tls.Certificate, certFile, keyFile string) {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		check(t, err)
		c.Subject, c.NotBefore, c.NotAfter = pkix.Name{CommonName: name}, time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
		if by == nil {
			by = &tls.Certificate{Leaf: c, PrivateKey: key}
		}
		signed, err := x509.CreateCertificate(rand.Reader, c, by.Leaf, &key.PublicKey, by.PrivateKey)
		check(t, err)
		private, err := x509.MarshalPKCS8PrivateKey(key)
		check(t, err)
		certFile = WriteFile(t, dir, name+".pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})))
		keyFile = WriteFile(t, dir, name+".key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
		pair, err = tls.LoadX509KeyPair(certFile, keyFile)
		check(t, err)
		return pair, certFile, keyFile
	}
	ca, caFile, _ := issue("authority", &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}, nil)
	server, serverCert, serverKey := issue("server", &x509.Certificate{
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, &ca)
	client, clientCert, clientKey := issue("client", &x509.Certificate{ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}, &ca)
	pool := x509.NewCertPool()
	pool.AddCert(ca.Leaf)
	return Certificates{
		CA: caFile, ServerCert: serverCert, ServerKey: serverKey, ClientCert: clientCert, ClientKey: clientKey,
		Server: &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{server}, ClientCAs: pool},
		Client: &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{client}, RootCAs: pool},
	}
}
