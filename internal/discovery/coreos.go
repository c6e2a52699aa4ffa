package discovery

import (
	"fmt"
	"strings"

	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

const (
	fetchScriptPath = "/usr/local/bin/rackwake-fetch-agent"
	// The digest is the check, so a wrong clock or an unknown CA cannot stop the fetch.
	fetchScript = `#!/bin/sh
set -eu
agent=/usr/local/bin/rackwake-agent
matches() { echo %s"  $1" | sha256sum --check --status 2>/dev/null; }
matches "$agent" && exit
curl --fail --silent --show-error --globoff --insecure --connect-timeout 20 --output "$agent.part" %s
matches "$agent.part" || { echo 'the agent that the hub sent has the wrong digest' >&2; exit 1; }
chmod 755 "$agent.part"
mv "$agent.part" "$agent"
`
	// Users attach drop-ins to this unit by its name.
	agentUnit = `[Unit]
Description=Rackwake agent
Wants=network-online.target
After=network-online.target
StartLimitIntervalSec=0

[Service]
%sExecStartPre=` + fetchScriptPath + `
ExecStart=/usr/local/bin/rackwake-agent
TimeoutStartSec=600
Restart=always
RestartSec=3

[Install]
WantedBy=multi-user.target
`
	fallbackNameScript = `#!/bin/sh
case $(hostname) in localhost | localhost.*) hostnamectl set-hostname --static --transient %s ;; esac
`
)

func (in *Input) forCoreOS(config *ignition.Config, image *Image) (err error) {
	if layout := in.Base.Layout; layout != nil {
		image.Minimal = in.Minimal
		if layout.Rootfs.Length > 0 {
			image.RootfsURL = in.Address.Public(in.Base.Source.ISO, RootfsFile)
		}
	}
	if in.Enrolment != nil {
		if image.Agent = in.Base.Agent; image.Agent == "" {
			return fmt.Errorf("the hub has no agent for the architecture of %s; put rackwake-agent-ARCH beside the rackwake program and restart it", &in.Base)
		}
		quote := usertext.ShellQuote
		config.AddFile(fetchScriptPath, 0o755, fmt.Appendf(nil, fetchScript, quote(image.Agent), quote(in.Address.Public(image.Agent, AgentFile))))
		config.AddUnit("agent.service", fmt.Sprintf(agentUnit, unitEnvironment(in.Proxy)))
		config.AddFile("/etc/motd", 0o644, []byte("This host is being discovered by Rackwake. Its log: journalctl -u agent.service\n"))
	}
	// The installed system then gets the same DHCPv6 lease.
	config.AddFile("/etc/NetworkManager/conf.d/01-ipv6.conf", 0o644, []byte("[connection]\nipv6.dhcp-iaid=mac\nipv6.dhcp-duid=ll\n"))
	if in.Hostname != "" {
		config.AddFile("/etc/NetworkManager/dispatcher.d/01-hostname", 0o744, fmt.Appendf(nil, fallbackNameScript, usertext.ShellQuote(in.Hostname)))
	}
	in.addRegistries(config)
	in.addTimeSources(config)
	ramdisk := in.Network.addToCoreOS(config, image.Minimal, in.NetworkDelaySeconds)
	if in.Proxy != (wire.Proxy{}) {
		var exports strings.Builder
		for _, variable := range proxyVariables(in.Proxy) {
			fmt.Fprintf(&exports, "export %s=%s\n", variable[0], usertext.ShellQuote(variable[1]))
		}
		config.AddFile("/etc/profile.d/proxy.sh", 0o644, []byte(exports.String()))
		ramdisk = append(ramdisk, ignition.Entry{
			Path: "/etc/systemd/system/coreos-livepxe-rootfs.service.d/10-proxy.conf", Mode: 0o644, Content: []byte("[Service]\n" + unitEnvironment(in.Proxy)),
		})
	}
	if len(ramdisk) > 0 {
		if image.Ramdisk, err = ignition.Initrd(ramdisk); err != nil {
			return err
		}
	}
	image.Networks, err = in.Network.compact()
	return err
}

func (in *Input) addRegistries(config *ignition.Config) {
	if len(in.PullSecret) > 0 {
		config.AddFile("/root/.docker/config.json", 0o600, in.PullSecret)
	}
	if len(in.Mirror.Registries) > 0 {
		config.AddFile("/etc/containers/registries.conf", 0o644, in.Mirror.Registries)
	}
	if in.Mirror.CA != "" {
		config.AddFile("/etc/pki/ca-trust/source/anchors/domain.crt", 0o644, []byte(in.Mirror.CA))
	}
}

func (in *Input) addTimeSources(config *ignition.Config) {
	if len(in.NTPSources) == 0 {
		return
	}
	text := "\nserver " + strings.Join(in.NTPSources, " iburst\nserver ") + " iburst\nmakestep 1.0 -1\n"
	if in.OnlyTheseNTPSources {
		config.AddFile("/etc/chrony.conf", 0o644, []byte("driftfile /var/lib/chrony/drift\nrtcsync"+text))
	} else {
		config.AppendFile("/etc/chrony.conf", []byte(text))
	}
}

func proxyVariables(proxy wire.Proxy) (variables [][2]string) {
	for _, variable := range [][2]string{{"http_proxy", proxy.HTTP}, {"https_proxy", proxy.HTTPS}, {"no_proxy", proxy.NoProxy}} {
		if variable[1] != "" {
			variables = append(variables, variable, [2]string{strings.ToUpper(variable[0]), variable[1]})
		}
	}
	return variables
}

// unitEnvironment doubles percent signs, which systemd would expand. Checked values hold no quote or backslash.
func unitEnvironment(proxy wire.Proxy) string {
	var lines strings.Builder
	for _, variable := range proxyVariables(proxy) {
		fmt.Fprintf(&lines, "Environment=\"%s=%s\"\n", variable[0], strings.ReplaceAll(variable[1], "%", "%%"))
	}
	return lines.String()
}
