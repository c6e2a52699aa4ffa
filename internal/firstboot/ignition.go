package firstboot

import (
	"maps"

	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/wire"
)

const (
	scriptPath = "/etc/rackwake/first-boot"
	scriptUnit = `[Unit]
Description=Tell Rackwake or the cluster that this host is installed
Wants=network-online.target
After=network-online.target
ConditionPathExists=` + scriptPath + `

[Service]
Type=exec
ExecStart=/bin/sh -c 'sh ` + scriptPath + ` && rm ` + scriptPath + `'
RestartForceExitStatus=` + lacksKubeadm + `
RestartSec=30

[Install]
WantedBy=multi-user.target
`
)

// RequestHeaders returns the headers of a request to the endpoint.
func (p *Pointer) RequestHeaders(token string) map[string]string {
	headers := map[string]string{}
	maps.Copy(headers, p.Headers)
	if token != "" {
		headers["Authorization"] = "Bearer " + token
	}
	return headers
}

// Ignition returns config.ign, and then the keyfiles that the first boot needs to fetch anything.
func (in *Input) Ignition(secrets Secrets) ([]wire.File, error) {
	config := ignition.New(2)
	if in.Pointer != nil {
		config.MergeRemote(in.Pointer.URL, in.Pointer.RequestHeaders(secrets.Token))
		if in.Pointer.CA != "" {
			config.Trust(in.Pointer.CA)
		}
		// The host's test of the endpoint trusted it. Ignition refuses a bundle that is named twice.
		if in.TrustBundle != "" && in.TrustBundle != in.Pointer.CA {
			config.Trust(in.TrustBundle)
		}
	} else {
		config.AddFile(scriptPath, 0o600, []byte(in.script(secrets)))
		if in.Kubeadm != nil {
			config.AddFile(imageChecksum, 0o600, []byte(notNoted))
		}
		config.AddUnit("rackwake-first-boot.service", scriptUnit)
		// An OpenShift cluster manages its nodes' keys itself.
		if len(in.SSHKeys) > 0 {
			config.AuthorizeKeys(in.SSHKeys)
		}
	}
	if in.TrustBundle != "" {
		config.AddFile(wire.TrustBundlePath, 0o644, []byte(in.TrustBundle))
	}
	for _, file := range in.Network {
		config.AddFile("/etc/NetworkManager/system-connections/"+file.Name, 0o600, file.Content)
	}
	for _, text := range []string{string(in.UserData), in.Override} {
		if text == "" {
			continue
		}
		child, err := ignition.Parse(text)
		if err != nil {
			return nil, err
		}
		config.Merge(child)
	}
	name := ignition.New(2)
	name.AddFile("/etc/hostname", 0o644, []byte(in.Hostname+"\n"))
	config.Merge(name)
	data, err := config.Marshal()
	return append([]wire.File{{Name: "config.ign", Content: data}}, in.Network...), err
}
