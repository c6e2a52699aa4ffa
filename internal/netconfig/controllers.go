package netconfig

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// bondModes are in the order of the kernel's numbers.
var bondModes = []string{"balance-rr", "active-backup", "balance-xor", "broadcast", "802.3ad", "balance-tlb", "balance-alb"}

// bondOption says how an option is written, and where it applies.
type bondOption struct {
	netplan string
	// words are its values, in the order of the kernel's numbers. Else it is a number up to most.
	words []string
	most  int
	// modes are those in which it counts. None means all.
	modes []string
}

var (
	failoverModes = []string{"active-backup", "balance-tlb", "balance-alb"}
	arpModes      = []string{"balance-rr", "active-backup", "balance-xor", "broadcast"}
	lacpMode      = []string{"802.3ad"}
)

const longestInterval = 1 << 30

var bondOptions = map[string]bondOption{
	"miimon":            {netplan: "mii-monitor-interval", most: longestInterval},
	"updelay":           {netplan: "up-delay", most: longestInterval},
	"downdelay":         {netplan: "down-delay", most: longestInterval},
	"arp_interval":      {netplan: "arp-interval", most: longestInterval, modes: arpModes},
	"arp_ip_target":     {netplan: "arp-ip-targets", modes: arpModes},
	"arp_validate":      {netplan: "arp-validate", words: []string{"none", "active", "backup", "all"}, modes: arpModes},
	"arp_all_targets":   {netplan: "arp-all-targets", words: []string{"any", "all"}},
	"lacp_rate":         {netplan: "lacp-rate", words: []string{"slow", "fast"}, modes: lacpMode},
	"ad_select":         {netplan: "ad-select", words: []string{"stable", "bandwidth", "count"}, modes: lacpMode},
	"min_links":         {netplan: "min-links", most: MaxInterfaces, modes: lacpMode},
	"xmit_hash_policy":  {netplan: "transmit-hash-policy", words: []string{"layer2", "layer3+4", "layer2+3", "encap2+3", "encap3+4"}, modes: []string{"balance-xor", "802.3ad", "balance-tlb"}},
	"primary":           {netplan: "primary", modes: failoverModes},
	"primary_reselect":  {netplan: "primary-reselect-policy", words: []string{"always", "better", "failure"}},
	"fail_over_mac":     {netplan: "fail-over-mac-policy", words: []string{"none", "active", "follow"}},
	"all_slaves_active": {netplan: "all-slaves-active", words: []string{"dropped", "delivered"}},
	"num_grat_arp":      {netplan: "gratuitous-arp", most: 255},
	"resend_igmp":       {netplan: "resend-igmp", most: 255},
	"packets_per_slave": {netplan: "packets-per-slave", most: 65535, modes: []string{"balance-rr"}},
	"lp_interval":       {netplan: "learn-packet-interval", most: longestInterval},
}

// fixedBondOptions cannot be said to cloud-init, so they are taken only at the kernel's default.
var fixedBondOptions = map[string][]string{
	"use_carrier": {"true", "1"}, "tlb_dynamic_lb": {"true", "1"}, "lacp_active": {"true", "on", "1"},
	"num_unsol_na": {"1"}, "peer_notif_delay": {"0"}, "arp_missed_max": {"2"},
	"ad_actor_sys_prio": {"65535"}, "ad_user_port_key": {"0"}, "ad_actor_system": {"00:00:00:00:00:00"},
}

// choice reads a word, or the kernel's number for it.
func (v value) choice(words []string) string {
	if n, err := strconv.Atoi(v.text()); err == nil && n >= 0 && n < len(words) {
		return words[n]
	}
	if !slices.Contains(words, v.word()) {
		v.reject("%s is not one of %s", v.quoted(), strings.Join(words, ", "))
	}
	return v.word()
}

func (p *parser) readBond(i *Interface, o object) {
	mode := o.take("mode").required().choice(bondModes)
	i.Options = map[string]string{"mode": mode}
	for _, item := range o.take("port", "ports", "slaves").list() {
		p.ports = append(p.ports, port{name: p.name(item), controller: i.Name, path: item.path})
	}
	options := o.take("options").object()
	for _, name := range slices.Sorted(maps.Keys(options.rest)) {
		if allowed, ok := fixedBondOptions[name]; ok {
			options.take(name).only(allowed...)
		} else if option, ok := bondOptions[name]; !ok {
			continue
		} else if v := options.take(name); v.present() && option.modes != nil && !slices.Contains(option.modes, mode) {
			p.warn(v.path, "it has no effect in the mode %s, and is left out", mode)
		} else if v.present() {
			i.Options[name] = p.readBondOption(name, option, v)
		}
	}
	options.done()
	o.done()
	on := func(name string) bool { return i.Options[name] != "" && i.Options[name] != "0" }
	switch {
	case on("miimon") && on("arp_interval"):
		options.reject("miimon and arp_interval exclude each other; keep one")
	case on("arp_interval") != on("arp_ip_target"):
		options.reject("arp_interval and arp_ip_target need each other")
	case (on("updelay") || on("downdelay")) && (on("arp_interval") || i.Options["miimon"] == "0"):
		options.reject("updelay and downdelay need miimon")
	case !on("arp_interval") && i.Options["miimon"] == "":
		// This is NetworkManager's default. The kernel's is never to notice a dead link.
		i.Options["miimon"] = "100"
	}
}

func (p *parser) readBondOption(name string, option bondOption, v value) string {
	switch {
	case name == "primary":
		return p.name(v)
	case name == "all_slaves_active":
		return strconv.Itoa(slices.Index(option.words, v.choice(option.words)))
	case name == "arp_ip_target":
		var targets []string
		for _, item := range v.list() {
			for _, text := range strings.FieldsFunc(item.text(), func(r rune) bool { return r == ',' || r == ' ' }) {
				target := item.child(&yaml.Node{Kind: yaml.ScalarNode, Value: text}, item.path).address()
				if !target.Is4() {
					item.reject("%s is not an IPv4 address", quote(text))
				}
				targets = append(targets, target.String())
			}
		}
		return strings.Join(targets, ",")
	case option.words != nil:
		return v.choice(option.words)
	}
	return strconv.Itoa(v.number(0, option.most))
}

func (p *parser) readBridge(i *Interface, o object) {
	options := o.take("options").object()
	stp := options.take("stp").object()
	i.Options = map[string]string{"stp": strconv.FormatBool(stp.take("enabled").boolean(true))}
	keepNumber(i.Options, "forward-delay", stp.take("forward-delay"), 2, 30)
	keepNumber(i.Options, "hello-time", stp.take("hello-time"), 1, 10)
	keepNumber(i.Options, "max-age", stp.take("max-age"), 6, 40)
	keepNumber(i.Options, "priority", stp.take("priority"), 0, 65535)
	keepNumber(i.Options, "ageing-time", options.take("mac-ageing-time"), 0, 1_000_000)
	options.take("group-forward-mask").only("0")
	options.take("multicast-snooping").only("true")
	if misplaced := options.take("port"); misplaced.present() {
		misplaced.reject("port belongs beside options, not inside it; indent it less")
	}
	stp.done()
	options.done()

	for _, item := range o.take("port", "ports", "slaves").list() {
		member := port{controller: i.Name, path: item.path}
		if item.node.Kind == yaml.ScalarNode {
			member.name = p.name(item)
		} else {
			fields := item.object()
			member.name, member.options = p.name(fields.take("name")), map[string]string{}
			keepNumber(member.options, "path-cost", fields.take("stp-path-cost"), 1, 65535)
			keepNumber(member.options, "priority", fields.take("stp-priority"), 0, 63)
			fields.take("stp-hairpin-mode").only("false")
			fields.done()
		}
		p.ports = append(p.ports, member)
	}
	o.done()
}

func keepNumber(options map[string]string, name string, v value, least, most int) {
	if v.present() {
		options[name] = strconv.Itoa(v.number(least, most))
	}
}
