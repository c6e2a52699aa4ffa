package image

import (
	"bytes"
	"debug/elf"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// driverFolders are taken whole, and driverNames where the kernel has them.
var (
	driverFolders = []string{"drivers/net/ethernet/", "drivers/net/phy/", "drivers/net/mdio/", "drivers/ata/", "drivers/pci/controller/"}
	driverNames   = strings.Fields(`
		sd_mod sr_mod nvme megaraid_sas mpt3sas mpi3mr mptsas mptspi smartpqi hpsa aacraid arcmsr isci pm80xx mvsas
		3w_9xxx 3w_sas hisi_sas_v2_hw hisi_sas_v3_hw lpfc qla2xxx fnic mmc_block sdhci_pci sdhci_acpi
		xhci_pci xhci_plat_hcd ehci_pci ehci_platform ohci_pci uhci_hcd usb_storage uas
		cdc_ether cdc_ncm r8152 asix ax88179_178a
		virtio_pci virtio_mmio virtio_net virtio_blk virtio_scsi virtio_rng vmxnet3 vmw_pvscsi
		hv_vmbus hv_netvsc hv_storvsc xen_netfront xen_blkfront
		bonding 8021q bridge loop ext4 efivarfs ipmi_si ipmi_devintf`)
	// Netronome's cards need firmware that is larger than the whole image.
	vendorsLeftOut = []string{"netronome"}
	// On arm64 the kernel takes half the room, so cards that its servers seldom have must go too.
	vendorsLeftOutOnARM = strings.Fields(`netronome brocade chelsio sfc 3com 8390 adaptec agere alteon atheros
		dec dlink micrel mscc myricom natsemi neterion packetengines rdc silan sis sun tehuti ti via`)
)

// module is a kernel module and what it says of itself.
type module struct {
	name, path string
	data       []byte
	info       map[string][]string
}

// moduleSet holds a kernel's modules by name. Reading their own metadata spares
// the builder from needing depmod.
type moduleSet map[string]*module

func moduleName(text string) string { return strings.ReplaceAll(text, "-", "_") }

func readModules(t *tree, dir string) (moduleSet, error) {
	set := moduleSet{}
	for _, file := range t.list(dir + "kernel/") {
		stem, ok := strings.CutSuffix(path.Base(file), ".ko")
		if !ok {
			continue
		}
		m := &module{name: moduleName(stem), path: strings.TrimPrefix(file, dir), data: t.files[file]}
		var err error
		if m.info, err = readModinfo(m.data); err != nil {
			return nil, fmt.Errorf("the module %s is damaged: %w", file, err)
		}
		set[m.name] = m
	}
	if len(set) == 0 {
		return nil, fmt.Errorf("the kernel package has no uncompressed modules; use the one of Debian %s", debianRelease)
	}
	return set, nil
}

func readModinfo(data []byte) (map[string][]string, error) {
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	info := map[string][]string{}
	section := file.Section(".modinfo")
	if section == nil {
		return info, nil
	}
	text, err := section.Data()
	for entry := range strings.SplitSeq(string(text), "\x00") {
		if key, value, ok := strings.Cut(entry, "="); ok && value != "" {
			info[key] = append(info[key], value)
		}
	}
	return info, err
}

func (m *module) wanted(leftOut []string) bool {
	under := func(folder string) bool { return strings.HasPrefix(m.path, "kernel/"+folder) }
	madeBy := func(vendor string) bool { return under("drivers/net/ethernet/" + vendor + "/") }
	return slices.Contains(driverNames, m.name) || slices.ContainsFunc(driverFolders, under) && !slices.ContainsFunc(leftOut, madeBy)
}

// needs returns the modules that must, or should, be loaded just before m.
func (s moduleSet) needs(m *module) []*module {
	var needed []*module
	for _, list := range m.info["depends"] {
		for name := range strings.SplitSeq(list, ",") {
			if other := s[moduleName(name)]; other != nil {
				needed = append(needed, other)
			}
		}
	}
	for _, line := range m.info["softdep"] {
		before, _, _ := strings.Cut(line, "post:")
		for _, name := range strings.Fields(strings.TrimPrefix(before, "pre:")) {
			for _, key := range slices.Sorted(maps.Keys(s)) {
				if other := s[key]; key == moduleName(name) || slices.Contains(other.info["alias"], name) {
					needed = append(needed, other)
				}
			}
		}
	}
	return needed
}

// loadOrder returns all that m needs, and then m.
func (s moduleSet) loadOrder(m *module) []*module {
	var order []*module
	seen := map[*module]bool{}
	var visit func(*module)
	visit = func(m *module) {
		if seen[m] {
			return
		}
		seen[m] = true
		for _, other := range s.needs(m) {
			visit(other)
		}
		order = append(order, m)
	}
	visit(m)
	return order
}

// chosen returns the wanted modules and what they need, by name.
func (s moduleSet) chosen(leftOut []string) []*module {
	picked := moduleSet{}
	for _, m := range s {
		if m.wanted(leftOut) {
			for _, other := range s.loadOrder(m) {
				picked[other.name] = other
			}
		}
	}
	return slices.SortedFunc(maps.Values(picked), func(a, b *module) int { return strings.Compare(a.name, b.name) })
}

// packedSuffix marks modules that are compressed one by one, so that a host
// spends time and memory only on those that it loads.
const packedSuffix = ".zst"

// index returns modules.dep and modules.alias, in depmod's format.
func (s moduleSet) index(modules []*module) (dependencies, aliases []byte) {
	for _, m := range modules {
		dependencies = fmt.Appendf(dependencies, "%s%s:", m.path, packedSuffix)
		order := s.loadOrder(m)
		for _, other := range slices.Backward(order[:len(order)-1]) {
			dependencies = fmt.Appendf(dependencies, " %s%s", other.path, packedSuffix)
		}
		dependencies = append(dependencies, '\n')
		for _, alias := range m.info["alias"] {
			aliases = fmt.Appendf(aliases, "alias %s %s\n", alias, m.name)
		}
	}
	return dependencies, aliases
}
