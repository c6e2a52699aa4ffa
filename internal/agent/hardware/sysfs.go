// Package hardware describes a host from /sys and /proc alone, since the
// built-in image has no udev whose database could be asked.
package hardware

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Root is the folder that holds sys, proc and dev: "/" on a real host.
type Root string

func (r Root) dir(parts ...string) node { return node(string(r)).at(parts...) }

// node is a file or folder of the kernel's. What is missing reads as empty,
// because every attribute is optional for some driver.
type node string

func (n node) at(parts ...string) node {
	return node(filepath.Join(append([]string{string(n)}, parts...)...))
}

func (n node) name() string { return filepath.Base(string(n)) }

func (n node) parent() node { return node(filepath.Dir(string(n))) }

func (n node) exists(name string) bool {
	_, err := os.Stat(string(n.at(name)))
	return err == nil
}

func (n node) bytes(name string) []byte {
	data, _ := os.ReadFile(string(n.at(name)))
	return data
}

func (n node) text(name string) string { return clean(n.bytes(name)) }

func (n node) number(name string) int64 {
	value, _ := strconv.ParseInt(n.text(name), 10, 64)
	return value
}

// link returns the last part of a symbolic link's target.
func (n node) link(name string) string {
	target, err := os.Readlink(string(n.at(name)))
	if err != nil {
		return ""
	}
	return filepath.Base(target)
}

func (n node) list(pattern string) []node {
	entries, _ := os.ReadDir(string(n))
	var found []node
	for _, entry := range entries {
		if ok, _ := filepath.Match(pattern, entry.Name()); ok {
			found = append(found, n.at(entry.Name()))
		}
	}
	return found
}

// lineage returns the device behind a node and then its parents, nearest first.
func (n node) lineage() []node {
	path, err := filepath.EvalSymlinks(string(n))
	if err != nil {
		return nil
	}
	var devices []node
	for device := node(path); device.name() != "devices" && device != device.parent(); device = device.parent() {
		devices = append(devices, device)
	}
	return devices
}

// onBus returns the nearest device of a bus that the node hangs from.
func (n node) onBus(bus string) (node, bool) {
	for _, device := range n.lineage() {
		if device.link("subsystem") == bus {
			return device, true
		}
	}
	return "", false
}

func clean(raw []byte) string {
	return strings.ToValidUTF8(strings.Trim(string(raw), " \t\r\n\x00"), "")
}

// fields reads lines of the form "key: value". The first value of a key counts.
func fields(text string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		key, value, ok := strings.Cut(line, ":")
		if key = strings.TrimSpace(key); ok && values[key] == "" {
			values[key] = strings.TrimSpace(value)
		}
	}
	return values
}
