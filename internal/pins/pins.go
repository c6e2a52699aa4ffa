//go:build pins

// Package pins holds libraries in go.mod ahead of their first use. Adding one
// later can raise a shared module, and that rebuilds the whole API server.
package pins

import (
	_ "github.com/beevik/ntp"
	_ "github.com/chromedp/chromedp"
	_ "github.com/coreos/ignition/v2/config"
	_ "github.com/diskfs/go-diskfs"
	_ "github.com/go-git/go-git/v5"
	_ "github.com/insomniacslk/dhcp/dhcpv4/nclient4"
	_ "github.com/itchyny/gojq"
	_ "github.com/jaypipes/ghw"
	_ "github.com/klauspost/compress/zstd"
	_ "github.com/lima-vm/go-qcow2reader"
	_ "github.com/pin/tftp/v3"
	_ "github.com/prometheus/client_golang/prometheus"
	_ "github.com/rogpeppe/go-internal/testscript"
	_ "github.com/spf13/cobra"
	_ "github.com/stmcginnis/gofish"
	_ "github.com/u-root/u-root/pkg/boot/kexec"
	_ "github.com/u-root/u-root/pkg/cpio"
	_ "github.com/u-root/u-root/pkg/kmodule"
	_ "github.com/ulikunitz/xz"
	_ "github.com/vishvananda/netlink"
	_ "go.etcd.io/etcd/server/v3/embed"
	_ "golang.org/x/crypto/ssh"
	_ "golang.org/x/term"
	_ "golang.org/x/time/rate"
	_ "k8s.io/apiextensions-apiserver/pkg/cmd/server/options"
	_ "k8s.io/apiserver/pkg/server"
	_ "pgregory.net/rapid"
	_ "sigs.k8s.io/controller-runtime"
)
