package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/internal/hub"
	"github.com/rackwake/rackwake/internal/standalone"
	"github.com/rackwake/rackwake/internal/usertext"
)

func upCommand() *cobra.Command {
	var flags hubFlags
	command := &cobra.Command{Use: "up --data-dir DIR", Short: "Run the hub with its own API server", Example: "  rackwake up --data-dir ~/.local/share/rackwake --default-infraenv", Args: cobra.NoArgs}
	flags.add(command, true)
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		listeners, err := flags.open(command)
		if err != nil {
			return err
		}
		defer listeners.Close()
		defer func() { err = standalone.ExplainFullDisk(err, flags.DataDir) }()
		server, err := standalone.Start(command.Context(), standalone.Options{DataDir: flags.DataDir, Logger: flags.Log})
		if err != nil {
			return unlessInterrupted(command, err)
		}
		defer func() { err = errors.Join(err, server.Close()) }()
		ctx, stop := context.WithCancelCause(command.Context())
		defer stop(nil)
		go func() {
			select {
			case <-server.Done():
				stop(errServerStopped)
			case <-ctx.Done():
			}
		}()
		flags.OwnerToken = rand.Text()
		err = hub.Run(ctx, server.Config(), listeners, &flags.Options, func(ctx context.Context, c client.Client) error {
			kubeconfig, err := filepath.Abs(filepath.Join(flags.DataDir, "kubeconfig"))
			if err == nil {
				err = server.WriteKubeconfig(kubeconfig)
			}
			if err != nil {
				return err
			}
			say(command, "To manage the hub: export KUBECONFIG=%s", usertext.ShellQuote(kubeconfig))
			if listeners.Admin != nil {
				say(command, "To see it in a browser: http://%s/#token=%s", strings.Replace(listeners.Admin.Addr().String(), "[::]", "localhost", 1), flags.OwnerToken)
			}
			context.AfterFunc(ctx, rememberLocalHub(kubeconfig))
			flags.announce(ctx, command, c, listeners)
			return nil
		})
		if errors.Is(context.Cause(ctx), errServerStopped) {
			return errServerStopped
		}
		return unlessInterrupted(command, err)
	}
	return command
}

var errServerStopped = errors.New("the embedded API server stopped; the log above says why")

func unlessInterrupted(command *cobra.Command, err error) error {
	select {
	case <-command.Context().Done():
		return nil
	default:
		return err
	}
}

func serveCommand() *cobra.Command {
	var (
		flags  hubFlags
		server connection
	)
	command := &cobra.Command{Use: "serve --kubeconfig FILE --data-dir DIR", Short: "Run the hub on a Kubernetes cluster", Example: "  rackwake serve --kubeconfig hub.kubeconfig --data-dir /var/lib/rackwake --advertise hub.example.com", Args: cobra.NoArgs}
	flags.add(command, false)
	server.addFlags(command.Flags())
	command.Flags().BoolVar(&flags.LeaderElection, "leader-elect", true, "run the controllers on one replica at a time")
	command.Flags().StringVar(&flags.PeerAddress, "peer-address", "", "`address` at which other replicas reach this one (default: that of --listen, or of the default route)")
	command.RunE = func(command *cobra.Command, _ []string) error {
		listeners, err := flags.open(command)
		if err != nil {
			return err
		}
		defer listeners.Close()
		config, err := server.config()
		if err != nil {
			return err
		}
		return unlessInterrupted(command, hub.Run(command.Context(), config, listeners, &flags.Options, func(ctx context.Context, c client.Client) error {
			flags.announce(ctx, command, c, listeners)
			return nil
		}))
	}
	return command
}

func (f *hubFlags) announce(ctx context.Context, command *cobra.Command, c client.Client, listeners *hub.Listeners) {
	say(command, "The hub is ready at %s", listeners.Address.Secure)
	if len(f.DiscoveryImages) == 0 {
		f.Log.Warn(`there is no built-in discovery image; make one with "rackwake image build", or create a BaseImage`)
	}
	if f.defaultInfraEnv && makeDefaultInfraEnv(ctx, c, defaultArchitecture(f.DiscoveryImages), f.Log) {
		announceDefaultInfraEnv(ctx, command, c)
	}
}
