package hardware

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var ataPort = regexp.MustCompile(`^ata\d+$`)

// byPath returns the name that udev gives a disk for its place on the buses,
// or nothing if it has no such place.
func byPath(block node) string {
	lineage := block.lineage()
	var parts []string
	if block.exists("nsid") {
		parts = append(parts, "nvme-"+block.text("nsid"))
		// With multipath the namespace hangs from a subsystem, which links to its controllers.
		if block.at("device").link("subsystem") == "nvme-subsystem" {
			for _, controller := range slices.Backward(block.at("device").list("nvme*")) {
				if controller.link("subsystem") == "nvme" {
					lineage = controller.lineage()
				}
			}
		}
	}
	seen := map[string]bool{}
	for i, device := range lineage {
		bus := device.link("subsystem")
		// Intel's VMD is a PCI device with a PCI root of its own beneath it.
		if seen[bus] && (bus != "pci" || lineage[i-1].link("subsystem") == "pci") {
			continue
		}
		seen[bus] = true
		switch bus {
		case "scsi":
			parts = append(parts, scsiPath(device))
		case "usb":
			_, port, _ := strings.Cut(device.name(), "-")
			parts = append(parts, "usb-0:"+port)
		case "pci", "platform", "acpi", "xen":
			parts = append(parts, bus+"-"+device.name())
		case "vmbus":
			parts = append(parts, "vmbus-"+strings.ReplaceAll(strings.Trim(device.text("device_id"), "{}"), "-", ""))
		}
	}
	if !seen["pci"] && !seen["platform"] && !seen["acpi"] && !seen["xen"] {
		return ""
	}
	slices.Reverse(parts)
	return "/dev/disk/by-path/" + strings.Join(parts, "-")
}

func scsiPath(device node) string {
	var host, channel, target, lun int
	if _, err := fmt.Sscanf(device.name(), "%d:%d:%d:%d", &host, &channel, &target, &lun); err != nil {
		return "scsi-" + device.name()
	}
	lowest := host
	for _, parent := range device.lineage() {
		switch name := parent.name(); {
		case strings.HasPrefix(name, "rport-"):
			return fmt.Sprintf("fc-%s-%s", parent.at("fc_remote_ports", name).text("port_name"), lunName(lun))
		case strings.HasPrefix(name, "end_device-"):
			return fmt.Sprintf("sas-%s-%s", sasPlace(parent), lunName(lun))
		case ataPort.MatchString(name):
			port := parent.at("ata_port", name).text("port_no")
			if channel != 0 {
				return fmt.Sprintf("ata-%s.%d.0", port, channel)
			}
			return fmt.Sprintf("ata-%s.%d", port, target)
		case strings.HasPrefix(name, "host"):
			// Host numbers depend on the order of loading, so they count from the controller's first.
			for _, sibling := range parent.parent().list("host*") {
				if number, err := strconv.Atoi(strings.TrimPrefix(sibling.name(), "host")); err == nil {
					lowest = min(lowest, number)
				}
			}
		}
	}
	return fmt.Sprintf("scsi-%d:%d:%d:%d", host-lowest, channel, target, lun)
}

func lunName(lun int) string {
	if lun < 256 {
		return fmt.Sprint("lun-", lun)
	}
	return fmt.Sprintf("lun-0x%04x%04x00000000", lun&0xffff, lun>>16&0xffff)
}

func sasPlace(end node) string {
	own, port := end.at("sas_device", end.name()), end.parent()
	if port.at("sas_port", port.name()).number("num_phys") > 1 {
		return own.text("sas_address")
	}
	place := "phy" + own.text("phy_identifier")
	if expander := port.parent(); strings.HasPrefix(expander.name(), "expander-") {
		return "exp" + expander.at("sas_device", expander.name()).text("sas_address") + "-" + place
	}
	return place
}
