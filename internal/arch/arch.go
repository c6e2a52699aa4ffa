// Package arch reconciles the spellings of CPU architectures.
package arch

import (
	"runtime"
	"strings"
)

// Architectures, as uname spells them.
const (
	X86_64  = "x86_64" //nolint:revive // The name is the value.
	AArch64 = "aarch64"
	PPC64LE = "ppc64le"
	S390X   = "s390x"
)

// Canonical returns uname's spelling. Empty means x86_64, as in an InfraEnv.
func Canonical(name string) string {
	switch name = strings.ToLower(strings.TrimSpace(name)); name {
	case "", "amd64":
		return X86_64
	case "arm64":
		return AArch64
	}
	return name
}

// Known reports whether the name, in any spelling, is one that the APIs allow.
func Known(name string) bool {
	switch Canonical(name) {
	case X86_64, AArch64, PPC64LE, S390X:
		return true
	}
	return false
}

// Native is the architecture of this program.
func Native() string { return Canonical(runtime.GOARCH) }
