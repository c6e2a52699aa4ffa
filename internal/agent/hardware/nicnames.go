package hardware

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
)

// NICNames returns the names that systemd would consider for a network card,
// in its order of preference: on-board number, slot, bus position and MAC.
func (r Root) NICNames(name string, mac net.HardwareAddr) []string {
	nic := r.dir("sys/class/net", name)
	var names []string
	_, usb := nic.onBus("usb")
	if card, ok := nic.onBus("pci"); ok && !usb {
		names = r.pciNICNames(nic, card)
	}
	names = append(names, fmt.Sprintf("enx%x", []byte(mac)))
	return slices.DeleteFunc(names, func(name string) bool { return len(name) > 15 })
}

func (r Root) pciNICNames(nic, card node) []string {
	var domain, bus, slot, function int
	if _, err := fmt.Sscanf(card.name(), "%x:%x:%x.%d", &domain, &bus, &slot, &function); err != nil {
		return nil
	}
	port := ""
	if name := nic.text("phys_port_name"); name != "" {
		port = "n" + name
	} else if number := nic.number("dev_port"); number > 0 {
		port = fmt.Sprint("d", number)
	}
	var names []string
	for _, attribute := range []string{"acpi_index", "index"} {
		// Firmware that has no index to give reports a very large one.
		if index := card.number(attribute); index > 0 && index < 1<<16 {
			names = append(names, fmt.Sprintf("eno%d%s", index, port))
			break
		}
	}
	prefix, suffix := "en", port
	if domain > 0 {
		prefix += fmt.Sprint("P", domain)
	}
	if card.number("ari_enabled") == 1 {
		function += slot * 8
	}
	const headerTypeAt, multiFunction = 0x0e, 0x80
	if config := card.bytes("config"); function > 0 || len(config) > headerTypeAt && config[headerTypeAt]&multiFunction != 0 {
		suffix = fmt.Sprint("f", function) + port
	}
	for _, candidate := range r.dir("sys/bus/pci/slots").list("*") {
		number, _ := strconv.Atoi(candidate.name()) // Zero and other text mean that the slot has no number.
		if address := candidate.text("address"); number > 0 && address != "" && strings.HasPrefix(card.name(), address) {
			names = append(names, prefix+"s"+candidate.name()+suffix)
		}
	}
	return append(names, fmt.Sprintf("%sp%ds%d%s", prefix, bus, slot, suffix))
}
