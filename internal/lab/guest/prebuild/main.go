// Command prebuild builds the guest images named by its arguments and prints their paths.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/rackwake/rackwake/internal/lab/guest"
)

func main() {
	if err := build(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func build(names []string) error {
	if len(names) == 0 {
		return fmt.Errorf("name the images to build: any of %s, %s and %s", guest.Plain, guest.Node, guest.Live)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	for _, name := range names {
		image, err := guest.Build(ctx, guest.Variant(name), os.Stderr)
		if err != nil {
			return err
		}
		fmt.Printf("%s: %s (%d MiB)\n", name, image.Raw, image.Size>>20)
	}
	return nil
}
