package server

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/xdg-go/scram"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/tenant"
)

const (
	scramPlain = "SCRAM-SHA-256"
	scramBound = "SCRAM-SHA-256-PLUS"

	// A made-up verifier has the shape of a real one.
	mockSaltSize   = 16
	mockIterations = 4096
)

// identity is what logins derive from the server's certificate.
type identity struct {
	// binding is empty if the certificate's signature names no hash to bind with.
	binding scram.ChannelBinding
	// mockKey makes the salts of unknown roles. It comes from the private key, so that
	// they stay the same across restarts, as real ones do, and cannot be predicted.
	mockKey []byte
}

func identityOf(config *tls.Config) identity {
	id := identity{mockKey: []byte(rand.Text())}
	if config == nil || len(config.Certificates) != 1 {
		return id
	}
	certificate := config.Certificates[0]
	if key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey); err == nil {
		id.mockKey = key
	}
	if leaf, err := x509.ParseCertificate(certificate.Certificate[0]); err == nil {
		// The library takes the client's view, in which the peer is the server.
		id.binding, _ = scram.NewTLSServerEndpointBinding(&tls.ConnectionState{PeerCertificates: []*x509.Certificate{leaf}})
	}
	return id
}

// credentials returns a role's secret. For a role that is missing or has none, it returns one that no password matches.
func (id identity) credentials(name string, role *catalog.Role) scram.StoredCredentials {
	mac := hmac.New(sha256.New, id.mockKey)
	mac.Write([]byte(name))
	noKey := make([]byte, sha256.Size)
	verifier := tenant.Verifier{Iterations: mockIterations, Salt: mac.Sum(nil)[:mockSaltSize], StoredKey: noKey, ServerKey: noKey}
	if role != nil {
		if stored, ok := tenant.ParseVerifier(role.Verifier); ok {
			verifier = stored
		}
	}
	return scram.StoredCredentials{
		KeyFactors: scram.KeyFactors{Salt: string(verifier.Salt), Iters: verifier.Iterations},
		StoredKey:  verifier.StoredKey,
		ServerKey:  verifier.ServerKey,
	}
}

// authenticate runs the SCRAM exchange. A wrong password and an unknown role look alike throughout.
func (c *conn) authenticate(user string) (*catalog.Role, error) {
	today, err := c.server.config.Lake.Catalog(c.ctx)
	if err != nil {
		return nil, err
	}
	role := today.RoleNamed(user)
	conversation, challenge, err := c.beginSCRAM(c.server.identity.credentials(user, role))
	if err != nil {
		return nil, err
	}
	var proof pgproto3.SASLResponse
	if err := c.ask(&pgproto3.AuthenticationSASLContinue{Data: []byte(challenge)}, &proof); err != nil {
		return nil, err
	}
	signature, err := conversation.Step(string(proof.Data))
	if err != nil || !conversation.Valid() || role == nil {
		return nil, pgerr.New(pgerr.InvalidPassword, `password authentication failed for user "%s"`, user)
	}
	c.out.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(signature)})
	c.out.send(&pgproto3.AuthenticationOk{})
	if !role.Login {
		return nil, pgerr.New(pgerr.InvalidAuthorizationSpecification, `role "%s" is not permitted to log in`, user)
	}
	return role, nil
}

// beginSCRAM offers the mechanisms, and answers the client's first message with a challenge.
func (c *conn) beginSCRAM(credentials scram.StoredCredentials) (*scram.ServerConversation, string, error) {
	mechanisms, binding := []string{scramPlain}, scram.ChannelBinding{}
	if c.encrypted() && c.server.identity.binding.IsSupported() {
		mechanisms, binding = []string{scramBound, scramPlain}, c.server.identity.binding
	}
	var first pgproto3.SASLInitialResponse
	if err := c.ask(&pgproto3.AuthenticationSASL{AuthMechanisms: mechanisms}, &first); err != nil {
		return nil, "", err
	}
	if !slices.Contains(mechanisms, first.AuthMechanism) {
		return nil, "", pgerr.New(pgerr.ProtocolViolation, "client selected an invalid SASL authentication mechanism")
	}
	// As in Postgres, the role is that of the start-up message, whatever name SCRAM gives.
	verifier, err := scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) { return credentials, nil })
	if err != nil {
		return nil, "", err
	}
	conversation := verifier.NewConversationWithChannelBinding(binding)
	challenge, err := conversation.Step(string(first.Data))
	if challenge == scram.ErrServerDoesSupportChannelBinding {
		return nil, "", pgerr.New(pgerr.InvalidAuthorizationSpecification, "SCRAM channel binding negotiation error")
	}
	if binds := bytes.HasPrefix(first.Data, []byte("p=")); err != nil || binds != (first.AuthMechanism == scramBound) {
		return nil, "", pgerr.New(pgerr.ProtocolViolation, "malformed SCRAM message")
	}
	return conversation, challenge, nil
}

// ask sends a step of the exchange and reads the reply.
func (c *conn) ask(question pgproto3.BackendMessage, reply pgproto3.FrontendMessage) error {
	c.out.send(question)
	if err := c.out.flush(); err != nil {
		return err
	}
	switch kind, err := c.in.header(limitBeforeLogin); {
	case err != nil:
		return err
	case kind == 'X':
		return errClientGone
	case kind != 'p':
		return pgerr.New(pgerr.ProtocolViolation, "expected SASL response, got message type %d", kind)
	}
	return c.in.decode(reply)
}
