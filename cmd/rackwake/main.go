// Command rackwake is the hub and its command line.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/rackwake/rackwake/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal then ends the program at once.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Main(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
