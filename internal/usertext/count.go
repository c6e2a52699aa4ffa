package usertext

import "strconv"

// Count returns "1 host" or "2 hosts".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
