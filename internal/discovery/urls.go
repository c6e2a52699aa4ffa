package discovery

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rackwake/rackwake/internal/arch"
)

// The roots of the image server. What is under ImagesPath needs a token; what
// is under BootPath holds no secret, and is named by its digest.
const (
	ImagesPath = "/images/"
	BootPath   = "/boot/"
)

// The files under ImagesPath, besides NAME.iso.
const (
	InitrdFile         = "initrd.img"
	ScriptFile         = "boot.ipxe"
	BootOrderFile      = "boot-order.ipxe"
	IgnitionFile       = "discovery.ign"
	StaticNetworksFile = "static-network.tar"
)

// The files under BootPath.
const (
	KernelFile = "vmlinuz"
	RootfsFile = "rootfs.img"
	AgentFile  = "rackwake-agent"
)

// Address is where hosts reach the hub.
type Address struct {
	// Secure is the HTTPS URL, with no path.
	Secure string
	// Boot is the plain HTTP URL if there is one, else Secure.
	Boot string
}

// ISO stays within the 255 characters that BMCs accept.
func (a Address) ISO(token, name string) string {
	return a.File(token, strings.TrimRight(name[:min(len(name), 48)], ".-")+".iso")
}

// File returns the URL of one of an image's files.
func (a Address) File(token, file string) string { return a.Boot + ImagesPath + token + "/" + file }

// Public returns the URL of a file that holds no secret.
func (a Address) Public(digest, file string) string { return a.Boot + BootPath + digest + "/" + file }

// Kernel returns the URL of a base's kernel.
func (a Address) Kernel(source Source) string { return a.Public(source.ISO+source.Kernel, KernelFile) }

// CommandLine returns all of the kernel's arguments for a boot with no medium.
func (i *Image) CommandLine(architecture string) string {
	serial := "console=ttyS0,115200n8"
	if arch.Canonical(architecture) == arch.AArch64 {
		serial = "console=ttyAMA0,115200n8"
	}
	defaults := []string{"console=tty0", serial, "quiet"}
	if !i.BuiltIn {
		const consoles = "console=tty1 console=ttyS1,115200n8"
		defaults = []string{"random.trust_cpu=on", "rd.luks.options=discard", consoles, `coreos.inst.persistent-kargs="` + consoles + `"`}
	}
	return strings.Join(slices.Concat(defaults, i.NetworkBootArguments()), " ")
}

// Script returns the iPXE script that boots an image.
func (a Address) Script(token string, image *Image, architecture string) string {
	return fmt.Sprintf("#!ipxe\ninitrd --name initrd %s\nkernel %s initrd=initrd %s\nboot\n", a.File(token, InitrdFile), a.Kernel(image.Source), image.CommandLine(architecture))
}

// AskAgain returns the iPXE script that makes a host say which one it is.
func (a Address) AskAgain(token string) string {
	return "#!ipxe\nchain " + a.File(token, BootOrderFile) + "?mac=${net0/mac}\n"
}

// TokenIn returns the token of an image's URL.
func TokenIn(url string) string {
	_, rest, _ := strings.Cut(url, ImagesPath)
	signed, _, _ := strings.Cut(rest, "/")
	return signed
}
