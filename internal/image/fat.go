package image

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/rackwake/rackwake/internal/fat"
)

var le = binary.LittleEndian

// The EFI volume is FAT16 with one sector a cluster. It is written here because
// go-diskfs stamps its files with the time of the build.
const (
	blockSize      = 512
	fatRootEntries = 512
	// fatMinClusters is safely above the count under which a volume is read as FAT12.
	fatMinClusters = 4200
)

// fatFile is an EFI program. Its name has at most eight characters, and no ".EFI".
type fatFile struct {
	name string
	data []byte
}

// efiVolume returns a volume with the programs in EFI/BOOT.
func efiVolume(programs []fatFile) []byte {
	const efiCluster, bootCluster = 2, 3
	table := []uint16{0xfff8, 0xffff, 0xffff, 0xffff}
	dots := func(self, parent int) []byte {
		return append(fat.Entry(".", fat.Directory, self, 0), fat.Entry("..", fat.Directory, parent, 0)...)
	}
	efiListing := append(dots(efiCluster, 0), fat.Entry("BOOT", fat.Directory, bootCluster, 0)...)
	bootListing := dots(bootCluster, efiCluster)
	var contents []byte
	for _, p := range programs {
		bootListing = append(bootListing, fat.Entry(fmt.Sprintf("%-8sEFI", strings.ToUpper(p.name)), fat.Archive, len(table), len(p.data))...)
		for range (len(p.data) - 1) / blockSize {
			table = append(table, uint16(len(table)+1))
		}
		table = append(table, 0xffff)
		contents = padded(append(contents, p.data...), blockSize)
	}

	clusters := max(len(table), fatMinClusters)
	allocation := padded(make([]byte, 2*(clusters+2)), blockSize)
	for i, next := range table {
		le.PutUint16(allocation[2*i:], next)
	}
	volume := make([]byte, blockSize)
	volume = append(append(volume, allocation...), allocation...)
	volume = append(volume, padded(fat.Entry("EFI", fat.Directory, efiCluster, 0), fatRootEntries*fat.EntrySize)...)
	size := len(volume) + clusters*blockSize
	volume = append(volume, padded(efiListing, blockSize)...)
	volume = append(volume, padded(bootListing, blockSize)...)
	volume = padded(append(volume, contents...), size)

	copy(volume, "\xeb\x3c\x90RACKWAKE")
	le.PutUint16(volume[11:], blockSize)
	volume[13], volume[14], volume[16] = 1, 1, 2 // Sectors a cluster, reserved sectors, FATs.
	le.PutUint16(volume[17:], fatRootEntries)
	le.PutUint16(volume[19:], uint16(size/blockSize))
	volume[21] = 0xf8
	le.PutUint16(volume[22:], uint16(len(allocation)/blockSize))
	volume[24], volume[26] = 1, 1 // Sectors a track, heads.
	copy(volume[36:], "\x80\x00\x29RWKENO NAME    FAT16   ")
	copy(volume[510:], "\x55\xaa")
	return volume
}
