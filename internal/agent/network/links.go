//go:build linux

package network

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/rackwake/rackwake/internal/agent/hardware"
	"github.com/rackwake/rackwake/internal/netconfig"
)

// card is a network card and the names by which a document may know it.
type card struct {
	mac   string
	names []string
}

// adopt gives a new card the name that the installed system is likely to give it.
func adopt(link netlink.Link) card {
	mac, kernelName := hardware.PermanentMAC(link), link.Attrs().Name
	c := card{mac: mac.String(), names: hardware.Root("/").NICNames(kernelName, mac)}
	for _, name := range c.names {
		if name == kernelName || netlink.LinkSetName(link, name) == nil {
			break
		}
	}
	c.names = append(c.names, kernelName)
	return c
}

// reset undoes whatever an earlier plan, or an earlier run, did to a link.
func reset(link netlink.Link) error {
	if kind := netconfig.Type(link.Type()); kind == netconfig.Bond || kind == netconfig.VLAN || kind == netconfig.Bridge {
		// A VLAN goes with its parent.
		if err := netlink.LinkDel(link); !errors.Is(err, unix.ENODEV) {
			return err
		}
		return nil
	}
	if !hardware.IsCard(link) {
		return nil
	}
	addresses, err := netlink.AddrList(link, netlink.FAMILY_V4)
	for _, address := range addresses {
		_ = netlink.AddrDel(link, &address) // Secondary addresses go with the first.
	}
	return errors.Join(err, netlink.LinkSetDown(link))
}

// create makes a bond, a bridge or a VLAN. The kernel asks for its driver by itself.
func create(i netconfig.Interface, parent netlink.Link) (netlink.Link, error) {
	attrs := netlink.NewLinkAttrs()
	attrs.Name = i.Name
	var link netlink.Link = &netlink.GenericLink{LinkAttrs: attrs, LinkType: string(i.Type)}
	if i.Type == netconfig.VLAN {
		attrs.ParentIndex = parent.Attrs().Index
		link = &netlink.Vlan{LinkAttrs: attrs, VlanId: i.VLANID}
	}
	if err := netlink.LinkAdd(link); err != nil {
		return nil, describe(err, "create the %s", i.Type)
	}
	made, err := netlink.LinkByName(i.Name)
	if err == nil {
		err = setOptions(i)
	}
	if err != nil {
		return nil, errors.Join(err, netlink.LinkDel(link))
	}
	return made, nil
}

// leadingOptions must be set before the others, in this order.
var leadingOptions = []string{"mode", "miimon", "arp_interval", "forward-delay"}

// bridgeFiles names the kernel's file for each option. Times are in hundredths of a second there.
var bridgeFiles = map[string]struct{ name, scale string }{
	"stp": {"stp_state", ""}, "priority": {"priority", ""}, "forward-delay": {"forward_delay", "00"},
	"hello-time": {"hello_time", "00"}, "max-age": {"max_age", "00"}, "ageing-time": {"ageing_time", "00"},
}

func setOptions(i netconfig.Interface) error {
	rest := slices.DeleteFunc(slices.Sorted(maps.Keys(i.Options)), func(name string) bool { return slices.Contains(leadingOptions, name) })
	for _, name := range slices.Concat(leadingOptions, rest) {
		value, ok := i.Options[name]
		if !ok || name == "primary" {
			continue
		}
		file, values := "bonding/"+name, []string{value}
		switch {
		case name == "stp":
			file, values = "bridge/"+bridgeFiles[name].name, []string{bit(value == "true")}
		case i.Type == netconfig.Bridge:
			file, values = "bridge/"+bridgeFiles[name].name, []string{value + bridgeFiles[name].scale}
		case name == "arp_ip_target":
			values = strings.Split("+"+strings.ReplaceAll(value, ",", ",+"), ",")
		}
		for _, text := range values {
			if err := setAttribute(i.Name, file, text); err != nil {
				return describe(err, "set the option %s to %s", name, value)
			}
		}
	}
	return nil
}

func setAttribute(device, file, value string) error {
	return os.WriteFile("/sys/class/net/"+device+"/"+file, []byte(value), 0o644)
}

func bit(on bool) string {
	if on {
		return "1"
	}
	return "0"
}

// setIPv6 says what the kernel may do by itself on a link.
func setIPv6(device string, ip netconfig.IP) error {
	settings := [][2]string{
		{"accept_ra", bit(ip.Autoconf)},
		{"accept_ra_defrtr", bit(!ip.IgnoreGateway && !ip.IgnoreRoutes)},
		{"disable_ipv6", bit(!ip.Enabled)},
	}
	if ip.Metric != 0 {
		settings = append(settings, [2]string{"ra_defrtr_metric", strconv.Itoa(ip.Metric)})
	}
	for _, setting := range settings {
		// The files are absent under ipv6.disable=1.
		err := os.WriteFile("/proc/sys/net/ipv6/conf/"+device+"/"+setting[0], []byte(setting[1]), 0o644)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return describe(err, "set %s", setting[0])
		}
	}
	return nil
}

// configure brings a link up with its static settings. Doing it twice is harmless.
func configure(link netlink.Link, i netconfig.Interface, controller netlink.Link, plan *netconfig.Host) error {
	attrs := link.Attrs()
	joined := controller != nil && attrs.MasterIndex == controller.Attrs().Index
	if mac, err := net.ParseMAC(i.SetMAC); err == nil && !joined && mac.String() != attrs.HardwareAddr.String() {
		if err := errors.Join(netlink.LinkSetDown(link), netlink.LinkSetHardwareAddr(link, mac)); err != nil {
			return describe(err, "set the MAC address %s", mac)
		}
	}
	if i.MTU != 0 && i.MTU != attrs.MTU {
		if err := netlink.LinkSetMTU(link, i.MTU); err != nil {
			return describe(err, "set the MTU %d", i.MTU)
		}
	}
	if err := setIPv6(attrs.Name, i.IPv6); err != nil {
		return err
	}
	if controller != nil && !joined {
		if err := join(link, i, controller, plan.Interface(i.Controller).Options["primary"] == i.Name); err != nil {
			return describe(err, "make it a port of %s", i.Controller)
		}
	}
	if err := netlink.LinkSetUp(link); err != nil {
		return describe(err, "bring it up")
	}
	for _, address := range slices.Concat(i.IPv4.Addresses, i.IPv6.Addresses) {
		if err := netlink.AddrReplace(link, &netlink.Addr{IPNet: ipNet(address)}); err != nil {
			return describe(err, "add the address %s", address)
		}
	}
	return addRoutes(link, i.Name, plan.Routes)
}

func join(link netlink.Link, i netconfig.Interface, controller netlink.Link, primary bool) error {
	// A bond takes only a port that is down.
	if err := errors.Join(netlink.LinkSetDown(link), netlink.LinkSetMaster(link, controller)); err != nil {
		return err
	}
	var failures []error
	if primary {
		failures = append(failures, setAttribute(controller.Attrs().Name, "bonding/primary", link.Attrs().Name))
	}
	for name, value := range i.PortOptions {
		failures = append(failures, setAttribute(link.Attrs().Name, "brport/"+strings.ReplaceAll(name, "-", "_"), value))
	}
	return errors.Join(failures...)
}

func addRoutes(link netlink.Link, name string, routes []netconfig.Route) error {
	var failures []error
	for _, r := range routes {
		if r.Interface == name {
			failures = append(failures, route{r.Destination, r.Gateway, r.Metric, r.Table, r.OnLink}.add(link))
		}
	}
	return errors.Join(failures...)
}

func missingCard(i netconfig.Interface) error {
	if i.MAC != "" {
		return fmt.Errorf("no card has the MAC address %s", i.MAC)
	}
	return errors.New("no card has this name")
}
