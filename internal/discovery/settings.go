// Package discovery turns an InfraEnv's wishes into the few bytes that make a
// base image its own. Values in, values out.
package discovery

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

// Settings are an InfraEnv's fields, checked and in one spelling.
type Settings struct {
	SSHKeys []string
	Proxy   wire.Proxy
	// NTPSources join the system's own, unless OnlyTheseNTPSources.
	NTPSources          []string
	OnlyTheseNTPSources bool
	// TrustBundle is PEM.
	TrustBundle     string
	KernelArguments []string
	// Override is nil when there is none.
	Override *ignition.Config
	// NetworkDelaySeconds passes before MACs are matched to NICs on CoreOS.
	NetworkDelaySeconds int64
}

// SettingsOf names the first field that is wrong.
func SettingsOf(spec *v1beta1.InfraEnvSpec) (Settings, error) {
	var s Settings
	var err error
	if s.SSHKeys, err = usertext.SSHKeys(spec.SSHAuthorizedKey); err != nil {
		return s, fmt.Errorf("spec.sshAuthorizedKey: %w", err)
	}
	if s.Proxy, err = proxyOf(spec.Proxy); err != nil {
		return s, fmt.Errorf("spec.proxy.%w", err)
	}
	field, sources := "additionalNTPSources", spec.AdditionalNTPSources
	if s.OnlyTheseNTPSources = len(spec.NTPSources) > 0; s.OnlyTheseNTPSources {
		field, sources = "ntpSources", spec.NTPSources
	}
	for _, source := range usertext.List(strings.ToLower(strings.Join(sources, ","))) {
		if !isHost(source) {
			return s, fmt.Errorf("spec.%s: %q is neither an IP address nor a host name; correct it", field, usertext.Printable(source, 260))
		}
		if !slices.Contains(s.NTPSources, source) {
			s.NTPSources = append(s.NTPSources, source)
		}
	}
	if s.TrustBundle, err = Bundle(spec.AdditionalTrustBundle); err != nil {
		return s, fmt.Errorf("spec.additionalTrustBundle: %w", err)
	}
	for i, argument := range spec.KernelArguments {
		if err := checkKernelArgument(argument); err != nil {
			return s, fmt.Errorf("spec.kernelArguments[%d]: %w", i, err)
		}
		s.KernelArguments = append(s.KernelArguments, argument.Value)
	}
	if s.Override, err = Override(spec.IgnitionConfigOverride); err != nil {
		return s, fmt.Errorf("spec.ignitionConfigOverride: %w", err)
	}
	if spec.NetworkDiscoveryDelaySeconds != nil {
		s.NetworkDelaySeconds = *spec.NetworkDiscoveryDelaySeconds
	}
	return s, nil
}

func blank(text string) bool { return strings.TrimSpace(usertext.CleanString(text)) == "" }

// Bundle returns certificates as clean PEM, or "" for blank text.
func Bundle(text string) (string, error) {
	if blank(text) {
		return "", nil
	}
	certificates, err := usertext.Certificates(text)
	return usertext.EncodeCertificates(certificates...), err
}

// Override parses a user's Ignition config. It returns nil for blank text.
func Override(text string) (*ignition.Config, error) {
	if blank(text) {
		return nil, nil
	}
	return ignition.Parse(text)
}

func isHost(name string) bool {
	address, err := netip.ParseAddr(name)
	return err == nil && address.Zone() == "" || len(validation.IsDNS1123Subdomain(strings.TrimSuffix(name, "."))) == 0
}

func proxyOf(spec *v1beta1.Proxy) (wire.Proxy, error) {
	if spec == nil {
		return wire.Proxy{}, nil
	}
	proxy := wire.Proxy{HTTP: strings.TrimSpace(spec.HTTPProxy), HTTPS: strings.TrimSpace(spec.HTTPSProxy)}
	// The messages never quote a proxy's URL, which may hold a password.
	if !isProxyURL(proxy.HTTP, "http") {
		return proxy, errors.New("httpProxy is not a URL like http://proxy.example.com:3128; correct it, and percent-encode any password")
	}
	if !isProxyURL(proxy.HTTPS, "http", "https") {
		return proxy, errors.New("httpsProxy is not a URL like http://proxy.example.com:3128; correct it, and percent-encode any password")
	}
	var exceptions []string
	for _, entry := range usertext.List(strings.ToLower(spec.NoProxy)) {
		if _, err := netip.ParsePrefix(entry); err != nil && entry != "*" && !isHost(strings.TrimPrefix(entry, ".")) {
			return proxy, fmt.Errorf("noProxy: %q is not a domain, an IP address, a CIDR or *; correct it", usertext.Printable(entry, 260))
		}
		if !slices.Contains(exceptions, entry) {
			exceptions = append(exceptions, entry)
		}
	}
	if proxy != (wire.Proxy{}) {
		proxy.NoProxy = strings.Join(exceptions, ",")
	}
	return proxy, nil
}

func isProxyURL(text string, schemes ...string) bool {
	if text == "" {
		return true
	}
	parsed, err := url.Parse(text)
	return err == nil && slices.Contains(schemes, parsed.Scheme) && isHost(strings.ToLower(parsed.Hostname())) &&
		!strings.ContainsFunc(text, func(c rune) bool { return c <= ' ' || c > '~' || c == '"' || c == '\\' })
}

// checkKernelArgument refuses what GRUB, isolinux or iPXE cannot pass on unchanged.
func checkKernelArgument(argument v1beta1.KernelArgument) error {
	value := argument.Value
	shown := usertext.Printable(value, 200)
	switch {
	case argument.Operation != "" && argument.Operation != "append":
		return fmt.Errorf("the operation %q is not supported; use append", argument.Operation)
	case value == "":
		return errors.New("it has no value; give one, or remove the entry")
	case strings.ContainsFunc(value, func(c rune) bool { return c < ' ' || c > '~' }):
		return fmt.Errorf("%q holds a newline, a tab or another character that is not printable ASCII; remove that", shown)
	case strings.ContainsAny(value, `\'`) || strings.Contains(value, "${"):
		return fmt.Errorf("%q holds a backslash, a single quote or ${, which boot loaders would alter; remove that", shown)
	case strings.Count(value, `"`)%2 != 0:
		return fmt.Errorf("%q opens a double quote and does not close it", shown)
	}
	for i, part := range strings.Split(value, `"`) {
		if i%2 == 0 && strings.Contains(part, " ") {
			return fmt.Errorf("%q holds a space outside double quotes; give each argument its own entry", shown)
		}
	}
	for word := range strings.FieldsSeq(value) {
		if word == ";" || word == "||" || word == "&&" || word[0] == '#' {
			return fmt.Errorf("%q holds the word %s, which iPXE would read as syntax; remove it", shown, word)
		}
	}
	return nil
}
