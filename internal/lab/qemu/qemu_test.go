package qemu

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
)

// greetingDisk returns a disk whose boot sector prints a line on the serial port and halts.
func greetingDisk(t *testing.T, line string) string {
	t.Helper()
	sector := []byte{0xba, 0xf8, 0x03} // mov dx, 0x3f8
	for _, c := range []byte(line + "\r\n") {
		sector = append(sector, 0xb0, c, 0xee) // mov al, c; out dx, al
	}
	sector = append(sector, 0xf4, 0xeb, 0xfd) // hlt; jmp back
	disk := make([]byte, 1<<20)
	copy(disk, sector)
	copy(disk[510:], "\x55\xaa")
	path := filepath.Join(t.TempDir(), "a, b.img")
	must.Succeed(t, os.WriteFile(path, disk, 0o600))
	return path
}

func start(t *testing.T, config Config) (context.Context, *VM) {
	t.Helper()
	if err := Available(config.Firmware); err != nil {
		testenv.Missing(t, err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	config.Dir, config.MemoryMiB = t.TempDir(), 128
	vm, err := Start(ctx, config)
	must.Succeed(t, err)
	t.Cleanup(vm.Stop)
	return ctx, vm
}

func TestBootsFromEachBus(t *testing.T) {
	for _, disk := range []Disk{{Bus: Virtio}, {Bus: NVMe}, {Bus: SCSI, WWN: "0x5000c500a1b2c3d4"}, {Bus: SATA, WWN: "0x5000c500a1b2c3d4"}} {
		t.Run(string(disk.Bus), func(t *testing.T) {
			blank := filepath.Join(t.TempDir(), "blank.img")
			must.Succeed(t, CreateDisk(blank, 1<<20))
			disk.Path, disk.Serial, disk.BootIndex = greetingDisk(t, "\x1b[1mright\x1b[0m disk"), "S,1", 1
			other := Disk{Path: greetingDisk(t, "wrong disk"), BootIndex: 2}
			ctx, vm := start(t, Config{Disks: []Disk{other, {Path: blank, SectorSize: 4096}, disk}})
			match, err := vm.WaitForMatch(ctx, regexp.MustCompile(`(right|wrong) disk\n`))
			if err != nil || match[1] != "right" {
				t.Fatalf("got %q, %v", match, err)
			}
		})
	}
}

func TestResetAndPowerCut(t *testing.T) {
	const uuid = "11111111-2222-4333-8444-555555555555"
	ctx, vm := start(t, Config{UUID: uuid, Serial: "a,b", ISO: ISO{Path: greetingDisk(t, "hello"), USB: true}})
	must.Succeed(t, vm.WaitFor(ctx, "hello"))
	var got struct{ UUID string }
	if err := vm.Command(ctx, "query-uuid", nil, &got); err != nil || got.UUID != uuid {
		t.Fatalf("got UUID %q, %v", got.UUID, err)
	}
	if err := vm.Command(ctx, "dance", nil, nil); err == nil || !strings.Contains(err.Error(), "not been found") {
		t.Fatalf("an unknown command gave %v", err)
	}
	must.Succeed(t, vm.Reset(ctx))
	must.Succeed(t, vm.WaitForCount(ctx, "hello", 2))
	vm.Stop()
	if err := vm.WaitFor(ctx, "goodbye"); !errors.Is(err, errOff) || !strings.Contains(err.Error(), "hello") {
		t.Fatalf("waiting on a stopped machine gave %v", err)
	}
}

func TestBadMachinesAreRefused(t *testing.T) {
	testenv.Tool(t, BIOS.board().program)
	for want, config := range map[string]Config{
		"call netns.Enter":   {NICs: []NIC{{}}},
		"unknown firmware":   {Firmware: "efi"},
		"unknown bus":        {Disks: []Disk{{Bus: "floppy"}}},
		"has no WWN":         {Disks: []Disk{{WWN: "0x5000c500a1b2c3d4"}}},
		"'absent.img': No s": {Disks: []Disk{{Path: "absent.img"}}},
	} {
		config.Dir = t.TempDir()
		vm, err := Start(t.Context(), config)
		if err == nil {
			vm.Stop()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that says %q", err, want)
		}
	}
}
