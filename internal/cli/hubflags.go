package cli

import (
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/rackwake/rackwake/internal/envimage"
	"github.com/rackwake/rackwake/internal/hub"
	"github.com/rackwake/rackwake/internal/operand"
	"github.com/rackwake/rackwake/internal/version"
)

// hubFlags are what "up" and "serve" share.
type hubFlags struct {
	hub.Options
	logLevel, logFormat string
	defaultInfraEnv     bool
}

func (f *hubFlags) add(command *cobra.Command, crossNamespace bool) {
	command.Long = command.Short + ".\n\nEach flag is also an environment variable: --data-dir is RACKWAKE_DATA_DIR."
	flags := command.Flags()
	flags.StringVar(&f.DataDir, "data-dir", "", "`directory` for the hub's data (required)")
	flags.StringVar(&f.Listen, "listen", ":8443", "`address` of HTTPS, for agents and images")
	flags.StringVar(&f.HTTPListen, "http-listen", "", "`address` of plain HTTP, for BMCs and iPXE (default: off)")
	flags.StringVar(&f.AdminListen, "admin-listen", "127.0.0.1:8090", "`address` of the web page, /metrics, /healthz and /readyz")
	flags.StringSliceVar(&f.AdminHosts, "admin-hosts", nil, "further DNS `names` under which the web page is served")
	flags.StringVar(&f.Advertise, "advertise", "", "`host` at which machines reach the hub (default: the address of the default route)")
	flags.StringVar(&f.TLSCert, "tls-cert", "", "certificate `file` for HTTPS (default: from the hub's own CA)")
	flags.StringVar(&f.TLSKey, "tls-key", "", "key `file` of --tls-cert")
	flags.StringVar(&f.TLSCA, "tls-ca", "", "CA `file` that hosts pin (default: the last certificate of --tls-cert)")
	flags.StringSliceVar(&f.DiscoveryImages, "discovery-image", nil, "built-in image `file`, one per architecture (default: discovery-ARCH.iso beside the program or in its share folder)")
	flags.StringVar(&f.DefaultImageType, "default-image-type", envimage.MinimalISO, "`type` for an InfraEnv that names none: minimal-iso or full-iso")
	flags.StringVar(&f.AgentImage, "agent-image", "", "container `image` of the reclaim pod")
	flags.DurationVar(&f.PowerOnInterval, "power-on-interval", 2*time.Second, "least `time` between two machines' starts")
	flags.StringVar(&f.NetbootInterface, "netboot-interface", "", "network `interface` on which to answer PXE, beside the site's DHCP server (default: off)")
	flags.StringVar(&f.NetbootInfraEnv, "netboot-infraenv", "", "InfraEnv, as `namespace/name`, for machines that no BareMetalHost describes (default: they get no answer)")
	flags.StringVar(&f.IPXEDir, "ipxe-dir", "/usr/lib/ipxe", "`directory` of undionly.kpxe and snponly.efi")
	flags.IntVar(&f.MaxInstalls, "max-installs", 100, "`number` of hosts that may write their disks at once; 0 is any")
	flags.IntVar(&f.MaxReclaims, "max-reclaims", 5, "`number` of installed hosts that may be on their way back to discovery at once; 0 is any")
	flags.IntVar(&f.MaxRemovals, "max-removals", 0, "`number` of deleted hosts a minute that may lose their Node or their power; 0 is any")
	flags.Var(&f.DataSizeLimit, "data-size-limit", "`size`, such as 20Gi, of which downloaded images may fill 95%; 0 is any")
	flags.StringVar(&f.RecordStore, "record-store", "", "directory or s3://BUCKET/PREFIX, as the `place` of all replicas' timelines and logs (default: each one's data directory)")
	flags.StringVar(&f.S3Endpoint, "s3-endpoint", "", "`URL` of the S3 server; the credentials are AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	flags.DurationVar(&f.DrainTimeout, "drain-timeout", 25*time.Second, "`time` that downloads get to finish when the hub stops")
	addPipelineFlags(flags, &f.OpenStack)
	flags.StringVar(&f.OpenStack.Image, "openstack-image", os.Getenv("OPENSTACKCLIENT_IMAGE_URL_DEFAULT"), "container `image` in which generators run as Jobs, where the cluster has Jobs")
	flags.StringVar(&f.OpenStack.APIServiceIP, "openstack-api-service-ip", "", "`address` of Kubernetes' API for overcloud VMs, where no Service gives it")
	flags.StringSliceVar(&f.Controllers, "controllers", nil, "`names` of the controllers to run, or -name to turn one off: "+strings.Join(hub.ControllerNames(), ", "))
	flags.StringSliceVar(&f.DisabledChecks, "disable-checks", nil, "`ids` of host checks that count as passing")
	flags.BoolVar(&f.CrossNamespace, "allow-cross-namespace", crossNamespace, "let Agents join clusters of other namespaces")
	flags.StringVar(&f.Namespace, "hub-namespace", hub.DefaultNamespace, "`namespace` of the hub's keys")
	flags.BoolVar(&f.defaultInfraEnv, "default-infraenv", false, "make the InfraEnv default/default, and print its image's URL")
	flags.StringVar(&f.logLevel, "log-level", "info", "`level`: debug, info, warn or error")
	flags.StringVar(&f.logFormat, "log-format", "text", "`format`: text or json")
}

// open completes the options and takes the ports.
func (f *hubFlags) open(command *cobra.Command) (*hub.Listeners, error) {
	if err := f.complete(command); err != nil {
		return nil, usageError{err}
	}
	ctrllog.SetLogger(hub.LibraryLog(f.Log))
	klog.SetLogger(hub.LibraryLog(f.Log))
	if len(f.DiscoveryImages) == 0 {
		f.DiscoveryImages = installed("discovery-*.iso", f.Log)
	}
	f.Agents = installed("rackwake-agent*", f.Log)
	var err error
	if f.Virtualization, err = operand.ReadSettings(version.Version, os.Getenv); err != nil {
		return nil, err
	}
	// With an image, the folder is inside that.
	if settings := f.OpenStack; settings.Templates != "" && settings.Image == "" {
		if _, err := os.ReadDir(settings.Templates); err != nil {
			f.Log.Warn("cannot read --openstack-templates, so no generator can run on this machine", "error", err)
		}
	}
	return hub.Listen(&f.Options)
}

// complete reads the environment and makes the log. Its errors are mistakes in the flags.
func (f *hubFlags) complete(command *cobra.Command) error {
	if err := fromEnvironment(command.Flags()); err != nil {
		return err
	}
	if f.DataDir == "" {
		return fmt.Errorf("--data-dir is required; name a directory for the hub's data")
	}
	var level slog.Level
	if level.UnmarshalText([]byte(f.logLevel)) != nil {
		return fmt.Errorf("--log-level is %q; use debug, info, warn or error", f.logLevel)
	}
	switch options := (&slog.HandlerOptions{Level: level}); f.logFormat {
	case "text":
		f.Log = slog.New(slog.NewTextHandler(command.ErrOrStderr(), options))
	case "json":
		f.Log = slog.New(slog.NewJSONHandler(command.ErrOrStderr(), options))
	default:
		return fmt.Errorf("--log-format is %q; use text or json", f.logFormat)
	}
	return f.Check()
}

// fromEnvironment fills each flag that was not given from RACKWAKE_<FLAG>.
func fromEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "RACKWAKE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if _, set := os.LookupEnv(name); !set && flag.Name == "default-image-type" {
			name = "ISO_IMAGE_TYPE"
		}
		if value := os.Getenv(name); value != "" && !flag.Changed && err == nil {
			if flags.Set(flag.Name, value) != nil {
				err = fmt.Errorf("%s is %q, which is not a %s; correct or unset it", name, value, flag.Value.Type())
			}
		}
	})
	return err
}
