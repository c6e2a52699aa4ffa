package overcloud

import "cmp"

// The releases of OpenStack.
const (
	Release162 = "16.2"
	Release170 = "17.0"
	Release171 = "17.1"
)

// Release returns the number of a release that is given by number or name. None means 16.2.
func Release(name string) (string, error) {
	switch cmp.Or(name, Release162) {
	case "train", Release162:
		return Release162, nil
	case Release170:
		return Release170, nil
	case "wallaby", Release171:
		return Release171, nil
	}
	return "", invalid("the release %.40q is not supported; use 16.2 (train), 17.0 or 17.1 (wallaby)", name)
}
