package token

import "crypto/sha256"

// The secrets of an install are derived from its attempt ID, so that a
// repeated claim gets the same ones and the hub stores none.

// BootstrapID returns the public half of an install's bootstrap token.
func BootstrapID(attempt string) string {
	sum := sha256.Sum256([]byte(attempt))
	return alphanumeric(sum[:6])
}

// BootstrapSecret returns the secret half.
func (k Key) BootstrapSecret(attempt string) string {
	return alphanumeric(k.Derive("bootstrap", []byte(attempt))[:16])
}

// CallHome returns the token with which an installed system reports that it runs.
func (k Key) CallHome(attempt string) string {
	return encoding.EncodeToString(k.Derive("call-home", []byte(attempt)))
}

// alphanumeric spells bytes in the alphabet that Kubernetes asks of bootstrap tokens.
func alphanumeric(random []byte) string {
	const alphabet = "0123456789abcdefghijklmnopqrstuvwxyz"
	text := make([]byte, len(random))
	for i, b := range random {
		text[i] = alphabet[int(b)%len(alphabet)]
	}
	return string(text)
}
