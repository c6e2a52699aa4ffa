package image

import "slices"

const (
	platformBIOS = 0x00
	platformEFI  = 0xef
	blocksPerCD  = sectorSize / blockSize
)

// makeBootable adds El Torito for a CD and an MBR for a USB stick. bios is nil
// for an image that only UEFI starts.
func makeBootable(image []byte, bios, efi *node, bootCode []byte) {
	record := image[bootRecordSector*sectorSize:]
	copy(record, "\x00CD001\x01EL TORITO SPECIFICATION")
	le.PutUint32(record[71:], catalogSector)

	efiBlocks := len(efi.data) / blockSize
	catalog := slices.Concat(catalogHeader(platformEFI), catalogEntry(efi, efiBlocks))
	partitions := mbrEntry(0, 0xef, efi.sector*blocksPerCD, efiBlocks)
	if bios != nil {
		lastSection := padded([]byte{0x91, platformEFI, 1}, 32)
		catalog = slices.Concat(catalogHeader(platformBIOS), catalogEntry(bios, blocksPerCD), lastSection, catalogEntry(efi, efiBlocks))
		// Some BIOSes want an active partition. UEFI ignores one of type 0, so
		// that it may overlap the EFI volume.
		partitions = append(mbrEntry(0x80, 0, 0, len(image)/blockSize), partitions...)
		patchBootInfo(image[bios.sector*sectorSize:][:len(bios.data)], bios.sector)
		copy(image[:432], bootCode)
		le.PutUint32(image[432:], uint32(bios.sector*blocksPerCD))
	}
	copy(image[catalogSector*sectorSize:], catalog)
	copy(image[440:], "RWKE")
	copy(image[446:], partitions)
	copy(image[510:], "\x55\xaa")
}

func catalogHeader(platform byte) []byte {
	header := padded([]byte{1, platform}, 32)
	copy(header[30:], "\x55\xaa")
	var sum uint16
	for word := range slices.Chunk(header, 2) {
		sum += le.Uint16(word)
	}
	le.PutUint16(header[28:], -sum)
	return header
}

func catalogEntry(program *node, blocks int) []byte {
	entry := padded([]byte{0x88}, 32)
	le.PutUint16(entry[6:], uint16(blocks))
	le.PutUint32(entry[8:], uint32(program.sector))
	return entry
}

// patchBootInfo tells isolinux where it lies.
func patchBootInfo(program []byte, sector int) {
	var sum uint32
	for word := range slices.Chunk(padded(slices.Clone(program), 64)[64:], 4) {
		sum += le.Uint32(word)
	}
	for i, value := range []uint32{primarySector, uint32(sector), uint32(len(program)), sum} {
		le.PutUint32(program[8+4*i:], value)
	}
}

func mbrEntry(flags, kind byte, first, blocks int) []byte {
	entry := slices.Concat([]byte{flags}, cylinderHeadSector(first), []byte{kind}, cylinderHeadSector(first+blocks-1))
	return le.AppendUint32(le.AppendUint32(entry, uint32(first)), uint32(blocks))
}

// cylinderHeadSector uses the geometry that isolinux's MBR expects.
func cylinderHeadSector(block int) []byte {
	const heads, sectors = 64, 32
	cylinder := block / (heads * sectors)
	return []byte{byte(block / sectors % heads), byte(block%sectors+1) | byte(cylinder>>8<<6), byte(cylinder)}
}
