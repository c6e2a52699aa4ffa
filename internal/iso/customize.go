package iso

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
)

// Customize returns the ISO with an initrd archive in its Ignition area and
// more arguments on its kernel's command line.
func (l *Layout) Customize(archive []byte, kernelArguments []string) (*View, error) {
	if err := fits(archive, l.Ignition.Length); err != nil {
		return nil, err
	}
	patches, err := l.commandLines(kernelArguments, func(defaults string) string { return defaults })
	if err != nil {
		return nil, err
	}
	return patched(l.Size, append(patches, overwrite(l.Ignition, archive)))
}

func fits(archive []byte, room int64) error {
	if int64(len(archive)) > room {
		return fmt.Errorf("the image's configuration takes %d bytes compressed and the base image has room for %d; shorten the trust bundle or the Ignition override, or select fewer NMStateConfigs", len(archive), room)
	}
	return nil
}

func (l *Layout) commandLines(arguments []string, editDefaults func(string) string) ([]patch, error) {
	if len(arguments) == 0 {
		return nil, nil
	}
	if len(l.kargs) == 0 {
		return nil, errors.New("the base image has no area for kernel arguments; remove them or use a newer base image")
	}
	var patches []patch
	for _, area := range l.kargs {
		text := strings.Join(arguments, " ")
		if area.grub {
			text = escapeForGRUB(text)
		}
		line := append([]byte(editDefaults(area.defaults)+" "+text), area.end)
		if over := int64(len(line)) - area.Length; over > 0 {
			return nil, fmt.Errorf("the kernel arguments take %d bytes and the image has room for %d; remove some", len(text), max(int64(len(text))-over, 0))
		}
		patches = append(patches, overwrite(area.Extent, append(line, bytes.Repeat([]byte{area.pad}, int(area.Length)-len(line))...)))
	}
	return patches, nil
}

// escapeForGRUB keeps GRUB from reading a command line as a script. Double
// quotes stay, since they mean the same to GRUB as to the kernel.
func escapeForGRUB(line string) string {
	var out strings.Builder
	quoted := false
	for _, c := range line {
		if c == '"' {
			quoted = !quoted
		} else if c == '$' || c == '\\' || !quoted && strings.ContainsRune(";#{}|&<>'", c) {
			out.WriteByte('\\')
		}
		out.WriteRune(c)
	}
	return out.String()
}
