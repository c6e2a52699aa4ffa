package hardware

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rackwake/rackwake/internal/arch"
	"github.com/rackwake/rackwake/internal/wire"
)

const secureBootVariable = "SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"

var (
	processorLine = regexp.MustCompile(`(?m)^processor\s*:`)
	hypervisor    = regexp.MustCompile(`(?i)\b(kvm|qemu|vmware|virtualbox|xen|bochs|virtual machine|openstack|ovirt|kubevirt)\b`)
)

// System describes what stays the same while the host runs: its processors,
// memory, DMI data, firmware and GPUs.
func (r Root) System() wire.Inventory {
	cpu := r.cpu()
	dmi := r.dir("sys/class/dmi/id")
	vendor := wire.SystemVendor{
		Manufacturer: dmi.text("sys_vendor"), ProductName: dmi.text("product_name"),
		SerialNumber: dmi.text("product_serial"), BoardSerial: dmi.text("board_serial"),
		UUID: strings.ToLower(dmi.text("product_uuid")),
	}
	vendor.Virtual = slices.Contains(cpu.Flags, "hypervisor") || hypervisor.MatchString(vendor.Manufacturer+" "+vendor.ProductName)
	return wire.Inventory{CPU: cpu, Memory: r.memory(), SystemVendor: vendor, Boot: r.boot(), GPUs: r.gpus()}
}

func (r Root) cpu() wire.CPU {
	text := r.dir("proc").text("cpuinfo")
	first := fields(text)
	cpu := wire.CPU{
		Architecture: arch.Native(), Count: int64(len(processorLine.FindAllString(text, -1))),
		ModelName: first["model name"], Flags: strings.Fields(cmp.Or(first["flags"], first["Features"])),
		ClockMegahertz: r.dir("sys/devices/system/cpu/cpu0/cpufreq").number("cpuinfo_max_freq") / 1000,
	}
	if now, err := strconv.ParseFloat(first["cpu MHz"], 64); err == nil && cpu.ClockMegahertz == 0 {
		cpu.ClockMegahertz = int64(now)
	}
	if cpu.ModelName == "" && first["CPU part"] != "" {
		cpu.ModelName = "Arm implementer " + first["CPU implementer"] + " part " + first["CPU part"]
	}
	return cpu
}

func (r Root) memory() wire.Memory {
	kib, _ := strconv.ParseInt(strings.TrimSuffix(fields(r.dir("proc").text("meminfo"))["MemTotal"], " kB"), 10, 64)
	usable := kib << 10
	// Some firmware lists no modules, or too few.
	return wire.Memory{UsableBytes: usable, PhysicalBytes: max(usable, installedMemory(r.dir("sys/firmware/dmi/tables").bytes("DMI")))}
}

// installedMemory adds up the memory devices (type 17) of an SMBIOS table.
func installedMemory(table []byte) (total int64) {
	const memoryDevice, sizeAt, extendedSizeAt = 17, 0x0c, 0x1c
	for len(table) >= 4 && table[1] >= 4 && int(table[1]) <= len(table) {
		entry := table[:table[1]]
		if entry[0] == memoryDevice && len(entry) >= sizeAt+2 {
			switch size := int64(binary.LittleEndian.Uint16(entry[sizeAt:])); {
			case size == 0xffff:
			case size == 0x7fff && len(entry) >= extendedSizeAt+4:
				total += int64(binary.LittleEndian.Uint32(entry[extendedSizeAt:])&0x7fffffff) << 20
			case size&0x8000 != 0:
				total += size & 0x7fff << 10
			default:
				total += size << 20
			}
		}
		_, table, _ = bytes.Cut(table[len(entry):], []byte{0, 0})
	}
	return total
}

func (r Root) boot() wire.Boot {
	boot := wire.Boot{CurrentBootMode: "bios", DeviceType: "ephemeral"}
	if r.dir("sys/firmware").exists("efi") {
		boot.CurrentBootMode = "uefi"
		// Four bytes of attributes come before the value.
		variable := r.dir("sys/firmware/efi/efivars").bytes(secureBootVariable)
		boot.SecureBoot = len(variable) == 5 && variable[4] == 1
	}
	for argument := range strings.FieldsSeq(r.dir("proc").text("cmdline")) {
		if value, ok := strings.CutPrefix(argument, "BOOTIF="); ok {
			boot.PXEInterface = value
		}
	}
	return boot
}

func (r Root) gpus() []wire.GPU {
	var gpus []wire.GPU
	for _, device := range r.dir("sys/bus/pci/devices").list("*") {
		if !strings.HasPrefix(device.text("class"), "0x03") {
			continue
		}
		gpu := wire.GPU{
			Address:  device.name(),
			VendorID: strings.TrimPrefix(device.text("vendor"), "0x"), DeviceID: strings.TrimPrefix(device.text("device"), "0x"),
		}
		gpu.Vendor, gpu.Name = r.pciNames(gpu.VendorID, gpu.DeviceID)
		gpus = append(gpus, gpu)
	}
	return gpus
}

func (r Root) pciNames(vendorID, deviceID string) (vendor, device string) {
	share := r.dir("usr/share")
	names := share.bytes("misc/pci.ids")
	if names == nil {
		names = share.bytes("hwdata/pci.ids")
	}
	_, rest, _ := bytes.Cut(names, []byte("\n"+vendorID+"  "))
	for line := range bytes.Lines(rest) {
		if name, ok := bytes.CutPrefix(line, []byte("\t"+deviceID+"  ")); ok {
			return vendor, clean(name)
		} else if vendor == "" {
			vendor = clean(line)
		} else if line[0] != '\t' && line[0] != '#' {
			break
		}
	}
	return vendor, ""
}
