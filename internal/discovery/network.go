package discovery

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/netconfig"
)

// Network is the static configuration of the hosts that an image is for.
type Network []*netconfig.Host

// NetworkOfHost reads the Secret that a PreprovisioningImage names.
func NetworkOfHost(data map[string][]byte) (Network, error) {
	document, ok := data["nmstate"]
	if !ok {
		return nil, errors.New("it has no key named nmstate; store the host's nmstate document under that")
	}
	host, err := netconfig.ParseBare(document)
	return Network{host}, err
}

func (n Network) compact() ([]byte, error) {
	if len(n) == 0 {
		return nil, nil
	}
	return netconfig.Encode(n)
}

// addToCoreOS returns the files of the extra ramdisk. A full ISO needs no
// network until its real root runs, so it gets them through Ignition.
func (n Network) addToCoreOS(config *ignition.Config, minimal bool, delaySeconds int64) (ramdisk []ignition.Entry) {
	if len(n) == 0 {
		return nil
	}
	if !minimal && len(n) == 1 && len(n[0].NICs) == 0 {
		for _, file := range n[0].Keyfiles(nil) {
			config.AddFile("/etc/NetworkManager/system-connections/"+file.Name, 0o600, file.Content)
		}
	}
	selects := !minimal && len(n[0].NICs) > 0
	for _, file := range netconfig.CoreOSFiles(n) {
		ramdisk = append(ramdisk, ignition.Entry{Path: file.Path, Mode: uint64(file.Mode), Content: file.Content})
		if selects {
			config.AddFile(file.Path, file.Mode, file.Content)
		}
	}
	if selects {
		config.AddUnit(netconfig.SelectorUnitName, netconfig.SelectorUnit)
	}
	unit := netconfig.InitrdSelectorUnit
	if delaySeconds > 0 {
		unit += fmt.Sprintf("ExecStartPre=/bin/sleep %d\n", delaySeconds)
	}
	const units = "/etc/systemd/system/"
	return append(ramdisk,
		ignition.Entry{Path: units + netconfig.SelectorUnitName, Mode: 0o644, Content: []byte(unit)},
		ignition.Entry{Path: units + "initrd.target.wants/" + netconfig.SelectorUnitName, Target: units + netconfig.SelectorUnitName},
	)
}

// NetworksTar returns every host's keyfiles, for people to read.
func NetworksTar(compact []byte) ([]byte, error) {
	hosts, err := netconfig.Decode(compact)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, file := range netconfig.CoreOSFiles(hosts) {
		header := &tar.Header{Name: strings.TrimPrefix(file.Path, "/"), Mode: int64(file.Mode), Size: int64(len(file.Content))}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(file.Content); err != nil {
			return nil, err
		}
	}
	err = archive.Close()
	return packed.Bytes(), err
}

// NetworkOf returns the network that a config describes.
func NetworkOf(config *v1beta1.NMStateConfig) (*netconfig.Host, error) {
	nics := make([]netconfig.NIC, len(config.Spec.Interfaces))
	for i, nic := range config.Spec.Interfaces {
		nics[i] = netconfig.NIC{Name: nic.Name, MAC: nic.MACAddress}
	}
	return netconfig.Parse(config.Spec.Config.Raw, nics)
}
