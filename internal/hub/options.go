package hub

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/rackwake/rackwake/internal/controller/configgenerator"
	"github.com/rackwake/rackwake/internal/envimage"
	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/operand"
	"github.com/rackwake/rackwake/internal/runinputs"
)

// Options are the hub's flags.
type Options struct {
	DataDir string
	// Namespace holds the hub's keys and its lease.
	Namespace                       string
	Listen, HTTPListen, AdminListen string
	// Advertise is a host, with or without a port. Empty means the address of the default route.
	Advertise string
	// TLSCert and TLSKey replace the hub's own certificate, and TLSCA is then what hosts pin.
	TLSCert, TLSKey, TLSCA string
	// DiscoveryImages and Agents are files, one per architecture.
	DiscoveryImages, Agents []string
	DefaultImageType        string
	AgentImage              string
	PowerOnInterval         time.Duration
	// NetbootInterface turns network boot on. NetbootInfraEnv, as namespace/name, is for machines that no BareMetalHost describes.
	NetbootInterface, NetbootInfraEnv, IPXEDir string
	// AdminHosts are further names of the web page, and OwnerToken signs in to it with the hub's own rights.
	AdminHosts []string
	OwnerToken string
	// Controllers lists names, * and -name.
	Controllers    []string
	DisabledChecks []string
	CrossNamespace bool
	LeaderElection bool
	// PeerAddress is where other replicas reach this one. Empty means the listener's address, or that of the default route.
	PeerAddress string
	// RecordStore is a directory or a bucket that all replicas share. Empty means the data directory.
	RecordStore, S3Endpoint string
	// DataSizeLimit is what a kubelet lets the data directory hold. Zero is no limit.
	DataSizeLimit resource.QuantityValue
	// MaxInstalls and MaxReclaims are how many may run at once, and MaxRemovals how many may begin in a minute; 0 is any number.
	MaxInstalls, MaxReclaims, MaxRemovals int
	DrainTimeout                          time.Duration
	Virtualization                        operand.Settings
	OpenStack                             configgenerator.Settings
	Log                                   *slog.Logger
}

// DefaultNamespace is where the hub keeps its own objects.
const DefaultNamespace = "rackwake-system"

// Check finds the mistakes that the command line shows by itself.
func (o *Options) Check() error {
	if o.DefaultImageType != envimage.FullISO && o.DefaultImageType != envimage.MinimalISO {
		return fmt.Errorf("--default-image-type is %q; use %s or %s", o.DefaultImageType, envimage.MinimalISO, envimage.FullISO)
	}
	for _, name := range o.Controllers {
		if name != "*" && !slices.Contains(ControllerNames(), strings.TrimPrefix(name, "-")) {
			return fmt.Errorf("--controllers names %q; choose from %s", name, strings.Join(ControllerNames(), ", "))
		}
	}
	for _, id := range o.DisabledChecks {
		if !slices.Contains(host.OptionalChecks(), id) {
			return fmt.Errorf("--disable-checks names %q; choose from %s", id, strings.Join(host.OptionalChecks(), ", "))
		}
	}
	if min(o.MaxInstalls, o.MaxReclaims, o.MaxRemovals) < 0 || o.DrainTimeout < 0 || o.DataSizeLimit.Sign() < 0 {
		return fmt.Errorf("--max-installs, --max-reclaims, --max-removals, --drain-timeout and --data-size-limit cannot be negative")
	}
	if err := runinputs.CheckAPIServiceIP(o.OpenStack.APIServiceIP); err != nil {
		return err
	}
	if o.NetbootInterface != "" && o.HTTPListen == "" {
		return fmt.Errorf("--netboot-interface needs --http-listen, since iPXE cannot check the hub's certificate")
	}
	if o.NetbootInfraEnv != "" && (o.NetbootInterface == "" || strings.Count(o.NetbootInfraEnv, "/") != 1) {
		return fmt.Errorf("--netboot-infraenv takes NAMESPACE/NAME, and needs --netboot-interface")
	}
	if (o.TLSCert == "") != (o.TLSKey == "") || o.TLSCA != "" && o.TLSCert == "" {
		return fmt.Errorf("--tls-cert and --tls-key go together, and --tls-ca needs both")
	}
	_, err := o.bucket()
	return cmp.Or(err, o.checkAddresses())
}

// runs reports whether a controller is on. A list that only turns some off leaves the rest on.
func (o *Options) runs(name string) bool {
	onlyOff := !slices.ContainsFunc(o.Controllers, func(entry string) bool { return !strings.HasPrefix(entry, "-") })
	return !slices.Contains(o.Controllers, "-"+name) && (onlyOff || slices.Contains(o.Controllers, "*") || slices.Contains(o.Controllers, name))
}
