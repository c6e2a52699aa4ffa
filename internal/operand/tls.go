package operand

import (
	"cmp"
	"crypto/tls"
	"slices"
	"strings"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
)

const (
	profileOld          = "Old"
	profileIntermediate = "Intermediate"
	profileModern       = "Modern"
	profileCustom       = "Custom"

	tls10, tls11, tls12, tls13 = "VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"
)

type cipher struct {
	openSSL string
	id      uint16
}

// HTTP/2 needs one of the first two.
var intermediateCiphers = []cipher{
	{"ECDHE-ECDSA-AES128-GCM-SHA256", tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256},
	{"ECDHE-RSA-AES128-GCM-SHA256", tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256},
	{"ECDHE-ECDSA-AES256-GCM-SHA384", tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384},
	{"ECDHE-RSA-AES256-GCM-SHA384", tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384},
	{"ECDHE-ECDSA-CHACHA20-POLY1305", tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256},
	{"ECDHE-RSA-CHACHA20-POLY1305", tls.TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256},
}

var oldCiphers = slices.Concat(intermediateCiphers, []cipher{
	{"ECDHE-ECDSA-AES128-SHA256", tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256},
	{"ECDHE-RSA-AES128-SHA256", tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256},
	{"ECDHE-ECDSA-AES128-SHA", tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA},
	{"ECDHE-RSA-AES128-SHA", tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA},
	{"ECDHE-ECDSA-AES256-SHA", tls.TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA},
	{"ECDHE-RSA-AES256-SHA", tls.TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA},
	{"AES128-GCM-SHA256", tls.TLS_RSA_WITH_AES_128_GCM_SHA256},
	{"AES256-GCM-SHA384", tls.TLS_RSA_WITH_AES_256_GCM_SHA384},
	{"AES128-SHA256", tls.TLS_RSA_WITH_AES_128_CBC_SHA256},
	{"AES128-SHA", tls.TLS_RSA_WITH_AES_128_CBC_SHA},
	{"AES256-SHA", tls.TLS_RSA_WITH_AES_256_CBC_SHA},
	{"DES-CBC3-SHA", tls.TLS_RSA_WITH_3DES_EDE_CBC_SHA},
})

// unsettableCiphers appear in published profiles. Go either lacks them or, for TLS 1.3, always has them.
var unsettableCiphers = strings.Fields(`TLS_AES_128_GCM_SHA256 TLS_AES_256_GCM_SHA384 TLS_CHACHA20_POLY1305_SHA256
	DHE-RSA-AES128-GCM-SHA256 DHE-RSA-AES256-GCM-SHA384 DHE-RSA-CHACHA20-POLY1305 DHE-RSA-AES128-SHA256
	DHE-RSA-AES256-SHA256 ECDHE-ECDSA-AES256-SHA384 ECDHE-RSA-AES256-SHA384 AES256-SHA256`)

func (f *folder) foldTLS() {
	given, path := twin(f, "security", "tlsSecurityProfile", f.spec.Security.TLSSecurityProfile, f.spec.TLSSecurityProfile)
	if given == nil || *given == (hcov1.TLSProfile{}) {
		return
	}
	f.checkChoice(path+".type", given.Type, profileOld, profileIntermediate, profileModern, profileCustom)
	switch f.tls = given; {
	case profileType(given) != profileCustom:
		if given.Custom != nil {
			f.Ignored = append(f.Ignored, path+".custom")
		}
	case given.Custom == nil:
		f.refuse(path+".custom", "the type Custom needs it")
	default:
		f.checkCustomTLS(path+".custom", *given.Custom)
	}
}

func (f *folder) checkCustomTLS(path string, custom hcov1.CustomTLS) {
	f.checkChoice(path+".minTLSVersion", custom.MinTLSVersion, tls10, tls11, tls12, tls13)
	switch http2 := func(c cipher) bool { return slices.Contains(custom.Ciphers, c.openSSL) }; {
	case custom.MinTLSVersion == "":
		f.refuse(path+".minTLSVersion", "it is required")
	case custom.MinTLSVersion == tls13 && len(custom.Ciphers) > 0:
		f.refuse(path+".ciphers", "TLS 1.3 has no choice of ciphers; remove them")
	case custom.MinTLSVersion != tls13 && !slices.ContainsFunc(intermediateCiphers[:2], http2):
		f.refuse(path+".ciphers", "HTTP/2 needs %s or %s among them", intermediateCiphers[0].openSSL, intermediateCiphers[1].openSSL)
	}
	for _, name := range custom.Ciphers {
		if len(ciphersNamed(name)) == 0 && !slices.Contains(unsettableCiphers, name) {
			f.refuse(path+".ciphers", "%.80q is not a known cipher; use OpenSSL's spelling", name)
		}
	}
}

func profileType(p *hcov1.TLSProfile) string {
	switch {
	case p.Type != "":
		return p.Type
	case p.Custom != nil:
		return profileCustom
	case p.Modern != nil:
		return profileModern
	case p.Old != nil:
		return profileOld
	}
	return profileIntermediate
}

func ciphersNamed(names ...string) (found []cipher) {
	for _, name := range names {
		if i := slices.IndexFunc(oldCiphers, func(c cipher) bool { return c.openSSL == name }); i >= 0 {
			found = append(found, oldCiphers[i])
		}
	}
	return found
}

// tlsChoice is one profile in the two forms that operands take.
type tlsChoice struct {
	profile    hcov1.TLSProfile
	minVersion string
	ciphers    []string
}

func chooseTLS(own, ofCluster *hcov1.TLSProfile) tlsChoice {
	given, marker := cmp.Or(own, ofCluster, &hcov1.TLSProfile{}), &hcov1.Marker{}
	choice := tlsChoice{profile: hcov1.TLSProfile{Type: profileIntermediate, Intermediate: marker}, minVersion: tls12}
	ciphers := intermediateCiphers
	switch kind := profileType(given); {
	case kind == profileOld:
		choice, ciphers = tlsChoice{profile: hcov1.TLSProfile{Type: kind, Old: marker}, minVersion: tls10}, oldCiphers
	case kind == profileModern:
		choice = tlsChoice{profile: hcov1.TLSProfile{Type: kind, Modern: marker}, minVersion: tls13}
	case kind == profileCustom && given.Custom != nil:
		// CDI's schema requires the list, even an empty one.
		custom := &hcov1.CustomTLS{MinTLSVersion: cmp.Or(given.Custom.MinTLSVersion, tls12), Ciphers: append([]string{}, given.Custom.Ciphers...)}
		choice, ciphers = tlsChoice{profile: hcov1.TLSProfile{Type: kind, Custom: custom}, minVersion: custom.MinTLSVersion}, ciphersNamed(custom.Ciphers...)
	}
	if choice.minVersion != tls13 {
		for _, c := range ciphers {
			choice.ciphers = append(choice.ciphers, tls.CipherSuiteName(c.id))
		}
	}
	return choice
}
