package spec

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
	"github.com/youmark/pkcs8"
)

// SSL names PEM files.
type SSL struct {
	CA             Text   `yaml:"ca_location"`
	Certificate    Text   `yaml:"certificate_location"`
	Key            Text   `yaml:"key_location"`
	KeyPassword    string `yaml:"key_password"`
	Identification Text   `yaml:"endpoint_identification_algorithm"`
}

// UsesTLS reports whether connections are encrypted.
func (k *Kafka) UsesTLS() bool { return strings.HasSuffix(k.SecurityProtocol.Value, "SSL") }

// UsesSASL reports whether the client logs in.
func (k *Kafka) UsesSASL() bool { return strings.HasPrefix(k.SecurityProtocol.Value, "SASL") }

// Connection returns the options with which any client reaches the brokers.
func (k *Kafka) Connection() ([]kgo.Opt, error) {
	options := []kgo.Opt{kgo.SeedBrokers(k.Brokers...), kgo.ClientID("lakegate"), kgo.DisableClientMetrics()}
	if k.UsesTLS() {
		config, err := k.SSL.Config()
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.DialTLSConfig(config))
	}
	if k.UsesSASL() {
		salted := scram.Auth{User: k.SASL.Username, Pass: k.SASL.Password}
		options = append(options, kgo.SASL(map[string]sasl.Mechanism{
			"PLAIN":         plain.Auth{User: salted.User, Pass: salted.Pass}.AsMechanism(),
			"SCRAM-SHA-256": salted.AsSha256Mechanism(),
			"SCRAM-SHA-512": salted.AsSha512Mechanism(),
		}[k.SASL.Mechanism.Value]))
	}
	return options, nil
}

// Config reads the files.
func (s SSL) Config() (*tls.Config, error) {
	config := &tls.Config{}
	if s.CA.Value != "" {
		authorities, err := os.ReadFile(s.CA.Value)
		if config.RootCAs = x509.NewCertPool(); err != nil || !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, Mistakef(s.CA.Line, "cannot read a PEM certificate from %s", s.CA.Value)
		}
	}
	if s.Certificate.Value+s.Key.Value != "" {
		pair, err := s.keyPair()
		if err != nil {
			return nil, Mistakef(max(s.Certificate.Line, s.Key.Line), "cannot use certificate_location with key_location: %v", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if s.Identification.Value == "none" {
		// The name goes unchecked, but the certificate must still come from an authority.
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error {
			options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
			for _, certificate := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(certificate)
			}
			if _, err := state.PeerCertificates[0].Verify(options); err != nil {
				return &tls.CertificateVerificationError{Err: err}
			}
			return nil
		}
	}
	return config, nil
}

func (s SSL) keyPair() (tls.Certificate, error) {
	certificate, err := os.ReadFile(s.Certificate.Value)
	key, keyErr := os.ReadFile(s.Key.Value)
	if err = errors.Join(err, keyErr); err != nil {
		return tls.Certificate{}, err
	}
	if block, _ := pem.Decode(key); block != nil && block.Type == "ENCRYPTED PRIVATE KEY" {
		parsed, err := pkcs8.ParsePKCS8PrivateKey(block.Bytes, []byte(s.KeyPassword))
		if err != nil {
			return tls.Certificate{}, errors.New("key_password does not open the key")
		}
		if key, err = x509.MarshalPKCS8PrivateKey(parsed); err != nil {
			return tls.Certificate{}, err
		}
		key = pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
	}
	return tls.X509KeyPair(certificate, key)
}
