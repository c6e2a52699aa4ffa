package netboot

import (
	"net"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/iana"

	"github.com/rackwake/rackwake/internal/host"
	"github.com/rackwake/rackwake/internal/wire"
)

const (
	pxeClient, httpClient = "PXEClient", "HTTPClient"
	// maxFileField is what the fixed field of a DHCP message holds.
	maxFileField = 127
)

// loaders are the iPXE programs, under the names that Debian gives them.
var loaders = map[iana.Arch]string{
	iana.INTEL_X86PC: "undionly.kpxe",
	iana.EFI_BC:      "snponly.efi", iana.EFI_X86_64: "snponly.efi", iana.EFI_X86_64_HTTP: "snponly.efi",
	iana.EFI_ARM64: "ipxe-arm64.efi", iana.EFI_ARM64_HTTP: "ipxe-arm64.efi",
}

func marksOf(request *dhcpv4.DHCPv4) []string {
	inventory := wire.Inventory{Interfaces: []wire.Interface{{MACAddress: request.ClientHWAddr.String()}}}
	if id := request.GetOneOption(dhcpv4.OptionClientMachineIdentifier); len(id) == 17 {
		inventory.SystemVendor.UUID = uuid.UUID(id[1:]).String()
	}
	return host.Marks(&inventory)
}

// reply returns what to boot, and never an address. It returns nil to stay silent.
func (s *Server) reply(request *dhcpv4.DHCPv4, kind dhcpv4.MessageType) *dhcpv4.DHCPv4 {
	class, _, _ := strings.Cut(request.ClassIdentifier(), ":")
	architectures := request.ClientArch()
	if request.OpCode != dhcpv4.OpcodeBootRequest || class != pxeClient && class != httpClient || len(architectures) == 0 {
		return nil
	}
	file, loader := s.scriptFor(marksOf(request)), loaders[architectures[0]]
	runsIPXE := slices.Contains(request.UserClass(), "iPXE")
	switch {
	case file == "" || !runsIPXE && s.programs[loader] == nil:
		return nil
	case runsIPXE:
	case class == httpClient:
		file = s.Address.Boot + loaderPath + loader
	default:
		file = loader
	}
	answer, err := dhcpv4.NewReplyFromRequest(request, dhcpv4.WithMessageType(kind), dhcpv4.WithServerIP(s.ip), dhcpv4.WithOption(dhcpv4.OptServerIdentifier(s.ip)),
		dhcpv4.WithOption(dhcpv4.OptClassIdentifier(class)), dhcpv4.WithOptionCopied(request, dhcpv4.OptionClientMachineIdentifier))
	if err != nil {
		return nil
	}
	if len(file) <= maxFileField {
		answer.BootFileName = file
	} else {
		answer.UpdateOption(dhcpv4.OptBootFileName(file))
	}
	// This says to load the file at once. UEFI firmware copes better with asking again on the second port.
	if runsIPXE || architectures[0] == iana.INTEL_X86PC {
		answer.UpdateOption(dhcpv4.OptGeneric(dhcpv4.OptionVendorSpecificInformation, []byte{6, 1, 8, 255}))
	}
	s.Log.Debug("answering a network boot", "mac", request.ClientHWAddr.String(), "ipxe", runsIPXE)
	return answer
}

// offer answers the broadcasts that the site's DHCP server also hears.
func (s *Server) offer(conn net.PacketConn, _ net.Addr, request *dhcpv4.DHCPv4) {
	if request.MessageType() != dhcpv4.MessageTypeDiscover {
		return
	}
	if answer := s.reply(request, dhcpv4.MessageTypeOffer); answer != nil {
		to := &net.UDPAddr{IP: net.IPv4bcast, Port: dhcpv4.ClientPort}
		if relay := request.GatewayIPAddr; relay != nil && !relay.IsUnspecified() {
			to = &net.UDPAddr{IP: relay, Port: dhcpv4.ServerPort}
		}
		answer.SetBroadcast()
		_, _ = conn.WriteTo(answer.ToBytes(), to) // The firmware asks again.
	}
}

// confirm answers a machine that has its address by now.
func (s *Server) confirm(conn net.PacketConn, peer net.Addr, request *dhcpv4.DHCPv4) {
	if answer := s.reply(request, dhcpv4.MessageTypeAck); answer != nil && request.MessageType() == dhcpv4.MessageTypeRequest {
		answer.ClientIPAddr = request.ClientIPAddr
		_, _ = conn.WriteTo(answer.ToBytes(), peer) // The firmware asks again.
	}
}
