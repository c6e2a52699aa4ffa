// Package token signs the short, deterministic tokens that go in image URLs
// and into images.
package token

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
)

// Purpose keeps a token for one use from serving another.
type Purpose string

// The uses of a token.
const (
	Download Purpose = "download"
	Register Purpose = "register"
	Events   Purpose = "events"
	Logs     Purpose = "logs"
	Peer     Purpose = "peer"
)

const (
	formatVersion = 1
	keyIDSize     = 4
	handleSize    = 12
	macSize       = 16
	signedSize    = 1 + keyIDSize + 2*handleSize
)

// Strict, so that each token has one spelling.
var encoding = base64.RawURLEncoding.Strict()

// ErrInvalid means that no key of the ring signed the token for this purpose.
var ErrInvalid = errors.New("the token is not valid")

// Handle is a short digest that stands for an object or for content.
type Handle [handleSize]byte

// HandleOf digests the parts, keeping their boundaries.
func HandleOf(parts ...[]byte) Handle {
	outer := sha256.New()
	for _, part := range parts {
		inner := sha256.Sum256(part)
		outer.Write(inner[:])
	}
	return Handle(outer.Sum(nil))
}

func (h Handle) String() string { return hex.EncodeToString(h[:]) }

// Claims say whose token it is and, for a download, of which bytes.
type Claims struct {
	Owner   Handle
	Content Handle
}

// Key signs tokens.
type Key struct {
	id     [keyIDSize]byte
	secret []byte
}

// NewKey wraps a random secret.
func NewKey(secret []byte) Key {
	sum := sha256.Sum256(secret)
	return Key{id: [keyIDSize]byte(sum[:]), secret: secret}
}

// ID names the key without revealing it.
func (k Key) ID() string { return hex.EncodeToString(k.id[:]) }

// Sign returns the same 60 characters for the same input.
func (k Key) Sign(purpose Purpose, claims Claims) string {
	raw := make([]byte, 0, signedSize+macSize)
	raw = append(raw, formatVersion)
	raw = append(raw, k.id[:]...)
	raw = append(raw, claims.Owner[:]...)
	raw = append(raw, claims.Content[:]...)
	return encoding.EncodeToString(append(raw, k.Derive(string(purpose), raw)[:macSize]...))
}

// Derive returns 32 secret bytes that depend on the key, the label and the data.
func (k Key) Derive(label string, data []byte) []byte {
	mac := hmac.New(sha256.New, k.secret)
	mac.Write([]byte(label))
	mac.Write([]byte{0})
	mac.Write(data)
	return mac.Sum(nil)
}

// SignerOf returns the ID of the key behind a token that has been verified.
func SignerOf(text string) string {
	raw, err := encoding.DecodeString(text)
	if err != nil || len(raw) < signedSize {
		return ""
	}
	return hex.EncodeToString(raw[1 : 1+keyIDSize])
}

// Verify returns the claims of a token that one of the keys signed.
func Verify(keys []Key, purpose Purpose, text string) (Claims, error) {
	if len(text) != encoding.EncodedLen(signedSize+macSize) {
		return Claims{}, ErrInvalid
	}
	raw, err := encoding.DecodeString(text)
	if err != nil || len(raw) != signedSize+macSize || raw[0] != formatVersion {
		return Claims{}, ErrInvalid
	}
	signed, mac := raw[:signedSize], raw[signedSize:]
	for _, key := range keys {
		if key.id == [keyIDSize]byte(signed[1:]) && hmac.Equal(mac, key.Derive(string(purpose), signed)[:macSize]) {
			handles := signed[1+keyIDSize:]
			return Claims{Owner: Handle(handles), Content: Handle(handles[handleSize:])}, nil
		}
	}
	return Claims{}, ErrInvalid
}
