package server

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"
)

// The files in the data directory that hold the generated certificate. Clients can be given the first as their root.
const (
	generatedCertificate = "server.crt"
	generatedKey         = "server.key"
)

const certificateYears = 10

// LoadTLS reads a certificate and its key. With neither file named,
// it uses a self-signed pair in dataDir, which it makes the first time.
func LoadTLS(certFile, keyFile, dataDir string) (*tls.Config, error) {
	if (certFile == "") != (keyFile == "") {
		return nil, errors.New("give both --tls-cert and --tls-key, or neither")
	}
	if certFile == "" {
		certFile, keyFile = filepath.Join(dataDir, generatedCertificate), filepath.Join(dataDir, generatedKey)
		if _, err := os.Stat(certFile); errors.Is(err, fs.ErrNotExist) {
			if err := generateCertificate(certFile, keyFile); err != nil {
				return nil, fmt.Errorf("cannot make a TLS certificate, so check --data-dir: %w", err)
			}
		}
	}
	certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("cannot load the TLS certificate %s with the key %s: %w", certFile, keyFile, err)
	}
	return &tls.Config{
		Certificates: []tls.Certificate{certificate},
		MinVersion:   tls.VersionTLS12,
		// Channel binding needs the certificate, which a resumed session does not show.
		SessionTicketsDisabled: true,
	}, nil
}

func generateCertificate(certFile, keyFile string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "lakegate"},
		NotBefore:   time.Now().AddDate(0, 0, -1),
		NotAfter:    time.Now().AddDate(certificateYears, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		DNSNames:    []string{"localhost"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	encodedKey, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(keyFile), 0o700); err != nil {
		return err
	}
	// The certificate comes last, so that where it exists its key does too.
	if err := writePEM(keyFile, "PRIVATE KEY", encodedKey); err != nil {
		return err
	}
	return writePEM(certFile, "CERTIFICATE", certificate)
}

// writePEM makes a file appear whole or not at all, readable by its owner only.
func writePEM(path, kind string, data []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path))
	if err != nil {
		return err
	}
	if err := errors.Join(pem.Encode(file, &pem.Block{Type: kind, Bytes: data}), file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), path)
}
