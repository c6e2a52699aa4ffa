package host

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/api/rackwake/v1alpha1"
	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

const maxInstallerArgsBytes = 8 << 10

var (
	installerFlags = []string{"--append-karg", "--delete-karg", "-n", "--copy-network", "--network-dir", "--save-partlabel", "--save-partindex", "--image-url", "--image-file"}
	installerValue = regexp.MustCompile(`^[A-Za-z0-9@!#$%*()_+,./:;<="'{}\[\]-]+$`)
)

// installerArgs returns nil for none.
func installerArgs(text string) ([]string, error) {
	var args []string
	if text = strings.TrimSpace(usertext.CleanString(text)); text == "" {
		return nil, nil
	} else if len(text) > maxInstallerArgsBytes {
		return nil, fmt.Errorf("it has %d bytes and the limit is %d", len(text), maxInstallerArgsBytes)
	} else if json.Unmarshal([]byte(text), &args) != nil {
		return nil, errors.New(`it is not a JSON array of strings like ["--append-karg", "nosmt"]`)
	}
	for _, arg := range args {
		if shown := usertext.Printable(arg, 100); strings.HasPrefix(arg, "-") && !slices.Contains(installerFlags, arg) {
			return nil, fmt.Errorf("%q is not one of %s, each with its value as the next element", shown, strings.Join(installerFlags, ", "))
		} else if !installerValue.MatchString(arg) {
			return nil, fmt.Errorf("the value %q is empty, or holds a space or another character that is not allowed", shown)
		}
	}
	return append([]string(nil), args...), nil
}

// ignitionFault finds what is wrong with the fields that shape an Ignition install.
func ignitionFault(spec *v1beta1.AgentSpec) *Fault {
	if _, err := installerArgs(spec.InstallerArgs); err != nil {
		return Invalid("spec.installerArgs: %v; correct it", err)
	}
	if strings.TrimSpace(spec.IgnitionConfigOverrides) != "" {
		if _, err := ignition.Parse(spec.IgnitionConfigOverrides); err != nil {
			return Invalid("spec.ignitionConfigOverrides: %v", err)
		}
	}
	if pool := spec.MachineConfigPool; pool != "" && len(validation.IsDNS1123Subdomain(pool)) > 0 {
		return Invalid("spec.machineConfigPool is %q, which cannot be the name of a pool; correct it", usertext.Printable(pool, 100))
	}
	for _, name := range slices.Sorted(maps.Keys(spec.IgnitionEndpointHTTPHeaders)) {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(spec.IgnitionEndpointHTTPHeaders[name]) {
			return Invalid("spec.ignitionEndpointHTTPHeaders: the name or the value of %q cannot be sent in HTTP; remove line breaks and other control characters", usertext.Printable(name, 100))
		}
	}
	return nil
}

func shortDigest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

func overridesDigest(spec *v1beta1.AgentSpec) string {
	if text := strings.TrimSpace(spec.IgnitionConfigOverrides); text != "" {
		return shortDigest([]byte(text))
	}
	return ""
}

func headersDigest(spec *v1beta1.AgentSpec) string {
	if len(spec.IgnitionEndpointHTTPHeaders) == 0 {
		return ""
	}
	return shortDigest(fmt.Appendf(nil, "%q", spec.IgnitionEndpointHTTPHeaders))
}

// EndpointTest is one boot's try at fetching its Ignition config.
type EndpointTest struct {
	ID    string `json:"id"`
	Tried bool   `json:"tried,omitempty"`
	Error string `json:"error,omitempty"`
}

// Tested takes in the outcome of a try. One at an earlier endpoint changes nothing.
func (r Record) Tested(result wire.EndpointResult) Record {
	if result.Test != "" && result.Test == r.Endpoint.ID && !r.Committed() {
		r.Endpoint = EndpointTest{ID: result.Test, Tried: true, Error: usertext.Printable(result.Error, maxInfo)}
	}
	return r
}

const endpointCheck = "ignition-downloadable"

func (d *decision) askForEndpointTest() {
	wanted := d.Target.EndpointTest
	if !d.Record.Binding.Bound() || slices.Contains(d.DisabledChecks, endpointCheck) {
		wanted = ""
	}
	if !d.Record.Committed() && d.Record.Endpoint.ID != wanted {
		d.Record.Endpoint = EndpointTest{ID: wanted}
	}
}

// endpointSettled reports whether the endpoint, if there is one, is known to work.
func (d *decision) endpointSettled() bool {
	return d.Target.Profile.Spec.Join != v1alpha1.JoinOpenShift || slices.Contains(d.DisabledChecks, endpointCheck) || d.Record.Endpoint.Tried && d.Record.Endpoint.Error == ""
}

func checkEndpoint(s *subject) (string, string) {
	switch test := s.endpoint; {
	case !s.needsEndpoint:
		return checkSkipped, ""
	case test.ID == "":
		return checkDeferred, "The host tries its Ignition endpoint once it is approved and its spec is applied."
	case !test.Tried:
		return checkPending, "The host has not tried its Ignition endpoint yet."
	case test.Error != "":
		return fail("The host cannot fetch its Ignition config: %s Check the endpoint in the AgentClusterInstall, its token, and the host's DNS and routes.", sentence(test.Error))
	}
	return pass("The host has fetched its Ignition config.")
}
