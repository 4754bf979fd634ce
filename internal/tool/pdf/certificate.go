package pdf

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"slices"
	"time"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/tool"
)

// An identity is what signs: a key, its certificate, and those that vouch for that.
type identity struct {
	key         crypto.PrivateKey
	certificate *x509.Certificate
	chain       []*x509.Certificate
}

// identity reads the certificate, and checks that it can sign today.
func (in signInput) identity() (identity, error) {
	data, err := tool.Head(in.Certificate.Path, maxCertificateBytes)
	if err != nil {
		return identity{}, err
	}
	var id identity
	if bytes.Contains(data, []byte("-----BEGIN ")) {
		id, err = in.fromPEM(data)
	} else {
		id, err = in.fromPKCS12(data)
	}
	if err != nil {
		return id, err
	}
	_, isRSA := id.key.(*rsa.PrivateKey)
	_, isECDSA := id.key.(*ecdsa.PrivateKey)
	switch c, now := id.certificate, time.Now(); {
	case !isRSA && !isECDSA:
		return id, in.badCertificate("has a key that PDF viewers do not know; it must be RSA or ECDSA")
	case now.After(c.NotAfter):
		return id, in.badCertificate("expired on " + c.NotAfter.Format(time.DateOnly))
	case now.Before(c.NotBefore):
		return id, in.badCertificate("is not valid before " + c.NotBefore.Format(time.RFC3339))
	case c.KeyUsage != 0 && c.KeyUsage&(x509.KeyUsageDigitalSignature|x509.KeyUsageContentCommitment) == 0:
		return id, in.badCertificate("was not issued for signing")
	}
	return id, nil
}

func (in signInput) badCertificate(problem string) *fault.Error {
	return fault.InvalidParam("certificate", "'%s' %s", in.Certificate.Name, problem)
}

// maxCertificateBytes is as much as is read of a certificate or a key.
const maxCertificateBytes = 1 << 20

func (in signInput) fromPKCS12(data []byte) (identity, error) {
	key, first, others, err := pkcs12.DecodeChain(data, in.Password.Text())
	if errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return identity{}, fault.InvalidParam("password", "does not open '%s'", in.Certificate.Name)
	} else if err != nil {
		return identity{}, in.badCertificate("is not a .p12, .pfx or PEM file with a private key").WithCause(err)
	}
	// Some programs put the authority's certificate first.
	all := append([]*x509.Certificate{first}, others...)
	at := slices.IndexFunc(all, func(c *x509.Certificate) bool {
		signer, signs := key.(crypto.Signer)
		public, known := c.PublicKey.(interface{ Equal(crypto.PublicKey) bool })
		return signs && known && public.Equal(signer.Public())
	})
	if at < 0 {
		return identity{}, in.badCertificate("has no certificate for its key")
	}
	return identity{key, all[at], slices.Concat(all[:at], all[at+1:])}, nil
}

func (in signInput) fromPEM(data []byte) (id identity, err error) {
	key := data
	if in.Key != nil {
		if key, err = tool.Head(in.Key.Path, maxCertificateBytes); err != nil {
			return id, err
		}
	}
	if block, _ := pem.Decode(key); block != nil && bytes.Contains(key, []byte("ENCRYPTED")) {
		return id, in.badCertificate("has its key in encrypted PEM").WithRemediation("Make a .p12 file of both: openssl pkcs12 -export -in cert.pem -inkey key.pem -out cert.p12")
	}
	pair, err := tls.X509KeyPair(data, key)
	if err != nil {
		return id, in.badCertificate("must have a certificate, and either hold its private key or be given with that in 'key'").WithCause(err)
	}
	if id.chain, err = x509.ParseCertificates(bytes.Join(pair.Certificate[1:], nil)); err != nil {
		return id, in.badCertificate("has a damaged certificate").WithCause(err)
	}
	id.key, id.certificate = pair.PrivateKey, pair.Leaf
	return id, nil
}
