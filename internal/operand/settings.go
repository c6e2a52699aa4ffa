package operand

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rackwake/rackwake/internal/aliases"
	"github.com/rackwake/rackwake/internal/usertext"
)

// Settings hold for every stack that one hub manages.
type Settings struct {
	// Version is the hub's release. When it changes, an upgrade begins.
	Version string
	// Expected holds the release that an operand must report before an upgrade ends.
	Expected map[*Kind]string

	Emulation                    bool
	ConversionImage, VMwareImage string
	ProductVersion               string
	SMBIOS                       *SMBIOS
	// MachineTypes is keyed by architecture.
	MachineTypes map[string]string
}

// SMBIOS is what virtual machines report as their make.
type SMBIOS struct {
	Family       string `json:"family,omitempty"`
	Manufacturer string `json:"manufacturer,omitempty"`
	Product      string `json:"product,omitempty"`
	SKU          string `json:"sku,omitempty"`
	Version      string `json:"version,omitempty"`
}

// ReadSettings reads the variables that upstream's operator does, through a function such as os.Getenv.
func ReadSettings(version string, getenv func(string) string) (Settings, error) {
	get := func(name string) string { return strings.TrimSpace(usertext.CleanString(getenv(name))) }
	s := Settings{
		Version: version,
		Expected: map[*Kind]string{
			KubeVirt: get("KUBEVIRT_VERSION"), CDI: get("CDI_VERSION"), NetworkAddons: get("NETWORK_ADDONS_VERSION"), SSP: get("SSP_VERSION"),
		},
		Emulation:       strings.EqualFold(get("KVM_EMULATION"), "true"),
		ConversionImage: get("CONVERSION_CONTAINER"),
		VMwareImage:     get("VMWARE_CONTAINER"),
		ProductVersion:  get("HCO_KV_IO_VERSION"),
		MachineTypes: map[string]string{
			"amd64": cmp.Or(get("MACHINETYPE"), get("AMD64_MACHINETYPE")), "arm64": get("ARM64_MACHINETYPE"), "s390x": get("S390X_MACHINETYPE"),
		},
	}
	var err error
	if s.SMBIOS, err = readSMBIOS(usertext.CleanString(getenv("SMBIOS"))); err != nil {
		return Settings{}, fmt.Errorf("the variable SMBIOS must be YAML with the keys family, manufacturer, product, sku and version: %w", err)
	}
	return s, nil
}

// readSMBIOS takes each value as it is written, so that 4.20 is no number, and each key in any case.
func readSMBIOS(text string) (smbios *SMBIOS, err error) {
	if err := aliases.Check([]byte(text)); err != nil {
		return nil, err
	}
	var values map[string]string
	if err := yaml.Unmarshal([]byte(text), &values); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(encode(values)))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&smbios)
	return smbios, err
}
