package drivers

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestDevicesFindTheirModules(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(
		os.WriteFile(dir+"/modules.dep", []byte("k/usb-storage.ko.zst: k/scsi_mod.ko.zst k/scsi_common.ko.zst\nk/igb.ko.zst:\n"), 0o644),
		os.WriteFile(dir+"/modules.alias", []byte("alias pci:v00008086d00001521sv* igb\nalias usb:v*p*ic08isc0[1-6]* usb_storage\nalias acpi*:IPI0001:* ipmi_si\nalias dmi*:svnDell*: dell\n"), 0o644),
	); err != nil {
		t.Fatal(err)
	}
	x, err := readIndex(dir)
	if err != nil {
		t.Fatal(err)
	}
	for request, want := range map[string]string{
		"pci:v00008086d00001521sv00001028": "[igb]", "pci:v00008086d00001522sv00001028": "[]",
		"usb:v0781p5581ic08isc06ip50": "[usb_storage]", "usb-storage": "[usb_storage]",
		"acpi:IPI0001:": "[ipmi_si]", "dmi:bd01/02/2020:svnDellInc.:": "[dell]",
	} {
		if got := fmt.Sprint(x.modulesFor(request)); got != want {
			t.Errorf("%s gives %s, want %s", request, got, want)
		}
	}
	if got := fmt.Sprint(x.files["usb_storage"]); got != "[k/scsi_common.ko.zst k/scsi_mod.ko.zst k/usb-storage.ko.zst]" {
		t.Errorf("the order of loading is %s", got)
	}
}

func TestKernelArguments(t *testing.T) {
	arguments := strings.Fields("quiet ixgbe.allow_unsupported_sfp=1 usb-storage.delay_use=0 modprobe.blacklist=qla2xxx,cdc-ether")
	got := fmt.Sprint(parameters("ixgbe", arguments), "|", parameters("usb_storage", arguments), "|", parameters("igb", arguments), "|", blocked(arguments))
	if want := "allow_unsupported_sfp=1|delay_use=0||[qla2xxx cdc_ether]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
